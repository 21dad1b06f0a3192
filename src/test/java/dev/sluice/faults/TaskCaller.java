package dev.sluice.faults;

import dev.sluice.faults.Deployment.Call;
import dev.sluice.faults.Deployment.Response;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.Work;
import dev.sluice.faults.Journal.Told;
import dev.sluice.faults.Workload.Ordered;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/** A client that submits tasks, waits for, cancels, retries and erases some, and makes live calls. */
final class TaskCaller {
    private static final int KEPT_ORDERS = 8;

    private final Journal journal;
    private final Workload workload;
    private final Random random;
    /** Those that were sent once, so that no late copy can bring an erased task back. */
    private final Deque<List<Work>> erasable = new ArrayDeque<>();

    TaskCaller(Journal journal, Workload workload, Random random) {
        this.journal = journal;
        this.workload = workload;
        this.random = random;
    }

    void act() {
        String tenant = Limits.TENANTS.get(random.nextInt(Limits.TENANTS.size()));
        if (random.nextInt(8) == 0) {
            callLive(workload.newKey(tenant, "live"));
            return;
        }
        List<Ordered> order = workload.order(tenant, random);
        List<Work> works = order.stream().map(Ordered::work).toList();
        Told told = order.size() == 1
                ? journal.attempt(
                        random,
                        tenant,
                        "POST",
                        "/api/tasks",
                        Bodies.text(order.get(0).task()))
                : journal.attempt(
                        random,
                        tenant,
                        "POST",
                        "/api/tasks/bulk",
                        Bodies.lines(order.stream().map(Ordered::task).toList()));
        journal.orders.add(new Order(works, told.response().ok()));
        journal.service.sleep(random.nextInt(1500));
        if (told.response().ok()) {
            followUp(works.get(0));
        }
        if (told.certain() && random.nextInt(4) == 0) {
            erasable.add(works);
        }
        if (erasable.size() > random.nextInt(KEPT_ORDERS)) {
            erase(erasable.remove());
        }
    }

    /** Returns once a new, urgent task has finished, which shows that work goes on. */
    Work finishOne(String key) {
        Ordered urgent = workload.urgent(key);
        journal.insist(random, History.tenantOf(key), "POST", "/api/tasks", Bodies.text(urgent.task()));
        journal.orders.add(new Order(List.of(urgent.work()), true));
        if (!journal.service.await(() -> awaitBriefly(key))) {
            throw new AssertionError(
                    "Work does not go on: " + journal.read(random, History.tenantOf(key), pathOf(key)));
        }
        return urgent.work();
    }

    void erase(List<Work> works) {
        Work first = works.get(0);
        String scope = works.size() == 1 ? first.key() : first.group();
        String path = works.size() == 1 ? pathOf(scope) : "/api/tasks?group=" + History.nameOf(scope);
        if (journal.change(random, Verb.ERASE, scope, History.tenantOf(scope), "DELETE", path, 404, 409)
                .ok()) {
            works.forEach(work -> journal.erased.add(work.key()));
        }
    }

    private void followUp(Work work) {
        String key = work.key();
        String tenant = History.tenantOf(key);
        int choice = random.nextInt(100);
        if (choice < 15) {
            note(key, journal.change(random, Verb.CANCEL, key, tenant, "POST", pathOf(key) + "/cancel"));
            if (choice < 6) {
                journal.service.sleep(random.nextInt(1000));
                journal.change(random, Verb.REDO, key, tenant, "POST", pathOf(key) + "/retry", 409);
            }
        } else if (choice < 17) {
            journal.change(
                    random,
                    Verb.CANCEL,
                    work.group(),
                    tenant,
                    "POST",
                    "/api/queue/cancel?running=" + random.nextBoolean() + "&group=" + History.nameOf(work.group()));
        } else if (choice < 35) {
            awaitBriefly(key);
        }
    }

    /** It is sent once, since a live call that is sent again is another. */
    private void callLive(String key) {
        String tenant = History.tenantOf(key);
        journal.orders.add(new Order(List.of(new Work(key, Kind.LIVE, "", tenant + "/")), false));
        String body = Bodies.text(Workload.chat(Limits.LIVE_MODEL, key));
        Response response = journal.once(
                random.nextInt(journal.service.replicas()),
                new Call(tenant, "POST", "/v1/chat/completions", body, Journal.BRIEFLY_MS),
                429,
                502);
        if (response.ok()) {
            journal.sightings.add(new Sighting(key, History.COMPLETED, Marks.answersIn(response.body()), false));
        }
    }

    private boolean awaitBriefly(String key) {
        return note(
                key,
                journal.attempt(random, History.tenantOf(key), "GET", pathOf(key) + "?wait=1", "")
                        .response());
    }

    /** Returns whether the task has finished. */
    private boolean note(String key, Response response) {
        String status = response.ok() ? response.json().path("status").asText() : History.QUEUED;
        return History.isFinal(status)
                && journal.sightings.add(new Sighting(key, status, Marks.answersIn(response.body()), false));
    }

    private static String pathOf(String key) {
        return Client.taskPath(History.nameOf(key));
    }
}
