package dev.sluice.faults;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.View;
import dev.sluice.request.MinimalRequest;
import dev.sluice.testing.Client;
import dev.sluice.testing.StoreKind;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * Does one fault after another to the packaged service under load, and then checks the history. By default it does
 * each kind once. {@code -Dfaults=200} makes it long, and {@code -Dfaults.seed=2} changes the faults and the workload.
 */
@EnabledOnOs(OS.LINUX)
class FaultIT {
    private final long seed = Long.getLong("faults.seed", 1);
    private final Random random = new Random(seed);
    private final Limits limits = new Limits();

    @Test
    void sqliteKeepsEveryGuarantee() throws InterruptedException {
        check(StoreKind.SQLITE);
    }

    @Test
    void postgresKeepsEveryGuarantee() throws InterruptedException {
        check(StoreKind.POSTGRES);
    }

    private void check(StoreKind store) throws InterruptedException {
        List<Fault> plan = Fault.plan(store, Integer.getInteger("faults", 1), random);
        History history;
        try (var provider = new UnreliableProvider(random.nextLong());
                var fleet = new Fleet(store, provider)) {
            fleet.start();
            history = run(plan, fleet, provider);
        }
        System.out.println(store + ", seed " + seed + ", " + plan.size() + " faults: " + summaryOf(history));

        assertThat(Checker.check(history))
                .as("broken invariants with seed %d", seed)
                .isEmpty();
        assertThat(history.tasks())
                .filteredOn(task -> task.status().equals(History.COMPLETED))
                .extracting(Task::queue)
                .as("queues whose limits were put to the test")
                .containsAll(Limits.QUEUES);
    }

    private History run(List<Fault> plan, Fleet fleet, UnreliableProvider provider) throws InterruptedException {
        Client api = fleet.any(random);
        limits.createQueues(api);
        try (var follower = new Follower(fleet, random.nextLong())) {
            var callers = new Callers(fleet);
            try (callers) {
                inflict(plan, fleet, callers);
            }
            callers.cancelBacklog(random);
            Limits.QUEUES.forEach(queue -> api.awaitCount("queue=" + queue, "active", 0));
            String lastTask = callers.finishOne(random);
            // Before the audit, which after a long run takes longer than a stream may stay without events.
            List<Event> followed = follower.through(lastTask);

            List<Task> tasks = Audit.tasks(api);
            List<View> views = fleet.replicas().stream()
                    .map(replica -> Audit.view(replica, tasks, lastTask))
                    .toList();
            Map<Boolean, List<Request>> probes = provider.requests().stream()
                    .collect(Collectors.partitioningBy(request -> request.task().equals(MinimalRequest.PROMPT)));
            assertThat(Audit.probes(api))
                    .as("probes in the ledger")
                    .isGreaterThanOrEqualTo(probes.get(true).size());
            return new History(
                    List.copyOf(callers.orders),
                    List.copyOf(callers.cancels),
                    List.copyOf(callers.sightings),
                    probes.get(false),
                    fleet.losses(),
                    limits.all(),
                    tasks,
                    followed,
                    views,
                    List.copyOf(callers.surprises));
        }
    }

    /** The first fault of each kind hits the dispatcher, and so do three in four of the others. */
    private void inflict(List<Fault> plan, Fleet fleet, Callers callers) throws InterruptedException {
        Set<Fault> done = EnumSet.noneOf(Fault.class);
        // The first request through cold processes takes longer than the checker allows.
        callers.finishOne(new Random(seed));
        callers.start(random);
        for (Fault fault : plan) {
            // A generator for each fault, since how often a call is tried depends on timing.
            var details = new Random(random.nextLong());
            boolean dispatcher = done.add(fault) || details.nextInt(4) > 0;
            System.out.println(Instant.now() + " " + fault + (dispatcher ? "" : ", bystander"));
            fleet.suffer(fault, dispatcher, details);
            callers.setBudget(limits.raiseBudget(), details);
            callers.finishOne(details);
        }
    }

    private static String summaryOf(History history) {
        List<Request> sound = history.requests().stream()
                .filter(request -> !request.sabotaged())
                .toList();
        return "tasks %s, %d requests, %d sabotaged, %d repeated after a fault, %d events"
                .formatted(
                        history.tasks().stream().collect(groupingBy(Task::status, counting())),
                        history.requests().size(),
                        history.requests().size() - sound.size(),
                        sound.size()
                                - sound.stream().map(Request::task).distinct().count(),
                        history.followed().size());
    }
}
