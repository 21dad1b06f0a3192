package dev.sluice.intake.dryrun;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.model.QueueSettings;
import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.Tally.Load;
import dev.sluice.provider.routing.Pool;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.Router;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.store.Commits;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Begins and ends a dry run, whose time it works out from what the dispatcher has learned of the quotas.
 *
 * <pre>
 * model   = max(what its limits allow, its requests' time ÷ the requests that may be in flight)
 * ceiling = the sum over the models that share it
 * queue   = max(what its interval allows, its requests' time ÷ its concurrency)
 * seconds = the longest of all those + the time of one request
 * </pre>
 */
public final class DryRuns {
    private final Semaphore turns = new Semaphore(2, /* fair= */ true);
    private final Commits store;
    private final Scheduler loop;
    private final Providers providers;
    private final DispatchService dispatch;

    public DryRuns(Commits store, Scheduler loop, Providers providers, DispatchService dispatch) {
        this.store = store;
        this.loop = loop;
        this.providers = providers;
        this.dispatch = dispatch;
    }

    /** Runs blocking work on a worker thread, with few others of its kind, since each keeps a reader of the store. */
    public <T> Uni<T> inTurn(Supplier<T> work) {
        return Uni.createFrom()
                .item(() -> {
                    turns.acquireUninterruptibly();
                    try {
                        return work.get();
                    } finally {
                        turns.release();
                    }
                })
                .runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
    }

    public Tally begin(ToDoubleFunction<String> usualOutput) {
        return new Tally(providers, usualOutput, loop.now());
    }

    /** It blocks. */
    public Estimate conclude(Tally tally, int trialRows) {
        OptionalDouble seconds = tally.anyBatch()
                ? OptionalDouble.empty()
                : dispatch.askRouter(router -> secondsOf(tally, router)).await().indefinitely();
        return Estimate.of(tally, seconds.isEmpty() ? null : (long) Math.ceil(seconds.getAsDouble()), trialRows);
    }

    private OptionalDouble secondsOf(Tally tally, Router router) {
        long now = loop.now();
        double longest = tally.byQueue().entrySet().stream()
                .mapToDouble(queue -> secondsAtGate(store.controls().queues().get(queue.getKey()), queue.getValue()))
                .max()
                .orElse(0);
        boolean gated = longest > 0;
        double latency = 0;
        Map<String, Double> underCeilings = new HashMap<>();
        for (Map.Entry<String, Load> model : tally.byModel().entrySet()) {
            Load load = model.getValue();
            Outlook outlook = router.outlook(model.getKey(), List.of(load.meanDemand()));
            if (outlook == null && !gated) {
                return OptionalDouble.empty();
            }
            if (outlook != null) {
                double shared = underCeilings.merge(
                        outlook.provider(), secondsUnder(outlook, Outlook::ceilings, load, now), Double::sum);
                double own = Math.max(
                        secondsUnder(outlook, Outlook::allLimits, load, now),
                        load.seconds() / slotsOf(model.getKey(), router, now));
                longest = Math.max(longest, Math.max(shared, own));
            }
            latency = Math.max(latency, load.seconds() / load.requests());
        }
        return OptionalDouble.of(longest + latency);
    }

    private static double secondsUnder(
            Outlook outlook, Function<Outlook, List<Allowance>> limits, Load load, long now) {
        return outlook.members().isEmpty()
                ? limits.apply(outlook).stream()
                        .mapToDouble(limit -> limit.secondsFor(load.requests(), now))
                        .max()
                        .orElse(0)
                : outlook.secondsInPool(load.requests(), limits, now);
    }

    /** How many of the model's requests may be in flight. */
    private double slotsOf(String model, Router router, long now) {
        Pool pool = providers.requirePool(model, "model");
        return pool.members().stream()
                .filter(member -> !pool.isStandby(member))
                .mapToDouble(member -> Math.min(
                        orUnlimited(member.settings().maxConcurrency()),
                        orUnlimited(router.governor(member).report(now).stream()
                                .filter(report ->
                                        report.model().equals(member.settings().nameFor(model)))
                                .mapToLong(ModelReport::concurrencyLimit)
                                .sum())))
                .sum();
    }

    private static double secondsAtGate(@Nullable QueueSettings queue, Load load) {
        if (queue == null) {
            return 0;
        }
        double windows = queue.limitsRate() ? Math.ceil(load.tasks() / (double) queue.intervalCap()) - 1 : 0;
        return Math.max(windows * (double) queue.interval() / 1000, load.seconds() / orUnlimited(queue.concurrency()));
    }

    private static double orUnlimited(long limit) {
        return limit > 0 ? (double) limit : Double.POSITIVE_INFINITY;
    }
}
