package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.ReplicaBus;
import dev.sluice.config.ProviderSettings;
import dev.sluice.dispatch.attempt.FailedRequest;
import dev.sluice.dispatch.attempt.RetryPolicy;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.provider.routing.LivePermits;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.routing.Router;
import dev.sluice.provider.transport.Network;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Probe;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.Alarm;
import dev.sluice.support.MemoryBudget;
import dev.sluice.testing.ManualScheduler;
import dev.sluice.testing.SteppedStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A backlog and live calls around the real router, quota line and retry policy, with a simulated provider for each member. */
final class PoolSimulation {
    private static final RetryPolicy POLICY = new RetryPolicy();
    private static final long LONGEST_MS = 3_600_000;

    /** A request as a member saw it. */
    record Arrival(long at, String member, Kind kind) {}

    final Random random;
    final List<Arrival> arrivals = new ArrayList<>();
    int failedTasks;
    int liveCalls;
    int failedLiveCalls;

    /** False where a failure leaves it open whether the call was billed. */
    boolean liveCallsMoveOn = true;

    private final SteppedStore store;
    private final ManualScheduler clock = new ManualScheduler(Simulation.EPOCH);
    private final Map<String, SimulatedProvider> members = new LinkedHashMap<>();
    private final List<ProviderSettings> settings = new ArrayList<>();
    private final TreeSet<Job> waiting = new TreeSet<>(Comparator.comparingLong(job -> job.key));
    private final Alarm round = new Alarm(clock, this::dispatch);
    private Router router;
    private QuotaLine line;
    private LivePermits livePermits;
    private int unfinished;

    /** The store is only read, for what an earlier dispatcher might have left. */
    PoolSimulation(SteppedStore store, long seed) {
        this.store = store;
        this.random = new Random(new Random(seed).nextLong());
    }

    /** One that answers in 200 to 800 ms. */
    SimulatedProvider provider() {
        return new SimulatedProvider(() -> 200 + random.nextInt(600));
    }

    /** Two members that are given the same provider are two keys of one account. */
    PoolSimulation member(String name, SimulatedProvider provider) {
        members.put(name, provider);
        settings.add(ProviderSettings.of(name, Map.of("base-url", "http://127.0.0.1:1/v1")));
        return this;
    }

    PoolSimulation backlog(int count, Supplier<Job> make) {
        for (int i = 0; i < count; i++) {
            Job job = make.get();
            job.key = ++unfinished;
            waiting.add(job);
        }
        return this;
    }

    PoolSimulation liveCalls(long everyMs, long untilMs) {
        for (long at = everyMs; at < untilMs; at += everyMs) {
            liveCalls++;
            unfinished++;
            clock.at(Simulation.EPOCH + at, () -> call(Job.small(), new HashSet<>()));
        }
        return this;
    }

    PoolSimulation run() {
        var providers = new Providers(settings, Network.direct(store.vertx));
        var origins = new Origins(store.store, clock, providers);
        router = store.store.read(sql -> new Router(providers, origins, clock, MemoryBudget.ofHeap(clock), sql));
        line = new QuotaLine(router, clock, () -> Tenants.NONE, this::wake);
        livePermits = new LivePermits(providers, origins, clock, new ReplicaBus(store.store, clock), 1, () -> line);
        router.onChange(this::wake);
        wake();
        lapseHolds();
        while (unfinished > 0) {
            assertThat(now()).as("%d left", unfinished).isLessThan(LONGEST_MS);
            clock.advance(100);
        }
        return this;
    }

    private long now() {
        return clock.now() - Simulation.EPOCH;
    }

    private void wake() {
        round.ringBy(clock.now());
    }

    private void lapseHolds() {
        router.lapseHolds(model -> !waiting.isEmpty());
        clock.at(clock.now() + 1000, this::lapseHolds);
    }

    /** A task that waits for particular members lets the next go first, as it does in the dispatcher. */
    private void dispatch() {
        line.serve();
        for (Job job = waiting.isEmpty() ? null : waiting.first(); job != null; job = waiting.higher(job)) {
            while (line.checkStart(estimateOf(job), job.key, Tenant.DEFAULT) == null && waiting.contains(job)) {
                start(job);
            }
            if (waiting.contains(job) && router.narrowRoute(estimateOf(job), job.key) == null) {
                return;
            }
        }
    }

    private void start(Job job) {
        Probe probe = router.nextProbe(estimateOf(job), job.key);
        if (probe == Probe.MINIMAL || (probe == Probe.UNTRIED_OR_MINIMAL && job.attempts > 0)) {
            QuotaPermit permit = line.takeStart(estimateOf(job), Probe.MINIMAL_KEY, Tenant.DEFAULT);
            send(Job.small(), permit, permit::settle);
            return;
        }
        waiting.remove(job);
        job.attempts++;
        QuotaPermit permit = line.takeStart(estimateOf(job), job.key, Tenant.DEFAULT);
        send(job, permit, ending -> {
            Blame blame = permit.settle(ending);
            var grounds = new ProviderFailure.Grounds(
                    blame,
                    ending.kind().retryable(),
                    ProviderFailure.Exposure.UNPROCESSED,
                    permit.movesOn() ? Observation.NO_HINT : ending.retryAfterMs());
            var failure = new FailedRequest(grounds, job.attemptCounts, 3, random.nextDouble());
            if (ending.kind() != Kind.ANSWERED && POLICY.test(failure)) {
                job.attemptCounts = POLICY.countsForRetry(failure);
                clock.at(clock.now() + POLICY.nextDelayInMillis(failure), () -> {
                    waiting.add(job);
                    wake();
                });
            } else {
                failedTasks += ending.kind() == Kind.ANSWERED ? 0 : 1;
                unfinished--;
            }
        });
    }

    private void call(Job job, Set<String> failedAt) {
        livePermits
                .acquire(estimateOf(job), Tenant.DEFAULT, Set.copyOf(failedAt))
                .subscribe()
                .with(permit -> send(job, permit, ending -> {
                    permit.settle(ending);
                    failedAt.add(permit.provider().name());
                    if (ending.kind() != Kind.ANSWERED && liveCallsMoveOn && failedAt.size() < members.size()) {
                        call(job, failedAt);
                    } else {
                        failedLiveCalls += ending.kind() == Kind.ANSWERED ? 0 : 1;
                        unfinished--;
                    }
                }));
    }

    private void send(Job job, QuotaPermit permit, Consumer<Observation> onEnd) {
        String member = permit.provider().name();
        after(1, 5, () -> {
            permit.sent();
            after(5, 10, () -> {
                SimulatedProvider.Reply reply = members.get(member).serve(job, now());
                arrivals.add(new Arrival(now(), member, reply.observation().kind()));
                after(reply.delayMs() + 5, reply.delayMs() + 10, () -> onEnd.accept(reply.observation()));
            });
        });
    }

    private void after(long leastMs, long mostMs, Runnable action) {
        clock.at(clock.now() + random.nextLong(leastMs, mostMs), action);
    }

    private static RequestEstimate estimateOf(Job job) {
        return new RequestEstimate(Simulation.MODEL, job.demand, 1);
    }

    long lastArrivalAt() {
        return arrivals.get(arrivals.size() - 1).at;
    }

    long count(Predicate<Arrival> which) {
        return arrivals.stream().filter(which).count();
    }

    double refusedPart() {
        return (double) count(arrival -> arrival.kind == Kind.RATE_LIMITED)
                / count(arrival -> arrival.kind == Kind.ANSWERED);
    }
}
