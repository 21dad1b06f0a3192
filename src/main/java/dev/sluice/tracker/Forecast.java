package dev.sluice.tracker;

import dev.sluice.model.Counts;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.store.tasks.LaneSizes.Size;
import dev.sluice.tracker.Paces.Pace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * How long the backlog will take.
 *
 * <pre>
 * ahead(lane, limit) = sum over the lanes under that limit: all of a higher priority, and up to as many as the lane's
 *                      own of an equal one, since those take turns; of another tenant's, its weight's share meanwhile
 * wait(lane)         = max over its limits: (ahead - left) / refill rate
 * seconds(scope)     = max over its lanes: wait + latency               where limits set the pace
 *                      the larger of that and active / pace             elsewhere
 *                      + 2 * the time by which an answer is overdue
 * seconds(all)       = max over the queues
 * </pre>
 *
 * While limits are the bottleneck the recent pace is ignored, since it may come from a burst that used up the
 * allowance. Overdue time counts twice: once for the refills that went unused, and once as the likely rest of the delay.
 */
public final class Forecast {
    /** A queue that has unfinished tasks. */
    public record Queue(QueueSettings settings, Counts counts, Pace pace, List<Size> lanes) {
        boolean isFull() {
            return settings.concurrency() != QueueSettings.UNLIMITED && counts.processing() >= settings.concurrency();
        }
    }

    /** Each round corrects the wait for what slower queues cannot send within it. */
    private static final int ROUNDS = 4;

    private record Lane(
            Queue queue,
            Size size,
            @Nullable Outlook outlook,
            @Nullable Waiting waiting) {
        String model() {
            return size.lane().model();
        }

        Tenant tenant() {
            return Tenant.of(size.lane().group());
        }

        boolean overBudget() {
            return waiting != null && waiting.reason().isBudget();
        }

        boolean heldBy(Reason reason) {
            return waiting != null && waiting.reason() == reason;
        }
    }

    /** The seconds that a limit needs to let so many requests go, and the lanes that draw on it. */
    private record Limit(DoubleUnaryOperator secondsFor, Predicate<Lane> covers) {}

    private final long now;
    private final List<Queue> queues;
    private final ToLongFunction<Tenant> weightOf;
    private final List<Lane> lanes = new ArrayList<>();

    public Forecast(long now, List<Queue> queues, Outlooks outlooks, Waits waits, ToLongFunction<Tenant> weightOf) {
        this.now = now;
        this.weightOf = weightOf;
        this.queues = queues;
        for (Queue queue : queues) {
            for (Size size : queue.lanes()) {
                String model = size.lane().model();
                lanes.add(new Lane(queue, size, outlooks.byModel().get(model), waits.of(size.lane())));
            }
        }
    }

    /** Seconds until the scope, which has these counts and this pace, is done. Empty if there is nothing to go by. */
    public OptionalDouble seconds(Scope scope, Counts counts, Pace pace) {
        // The queues' counts and paces are everyone's, and so stand for a tenant only while it is alone.
        Tenant tenant = scope.tenant();
        boolean amongOthers =
                tenant != null && !lanes.stream().allMatch(lane -> lane.tenant().equals(tenant));
        List<Queue> covered = scope.group() != null || amongOthers
                ? List.of()
                : queues.stream()
                        .filter(queue -> scope.queue() == null
                                || scope.queue().equals(queue.settings().name()))
                        .toList();
        return covered.isEmpty()
                ? secondsAsOne(scope, counts, pace)
                : covered.stream()
                        .flatMapToDouble(queue ->
                                secondsAsOne(new Scope(queue.settings().name(), null), queue.counts(), queue.pace())
                                        .stream())
                        .max();
    }

    private OptionalDouble secondsAsOne(Scope scope, Counts counts, Pace pace) {
        List<Lane> own = lanes.stream()
                .filter(lane ->
                        scope.covers(lane.size.lane().queue(), lane.size.lane().group()))
                .toList();
        double wait = 0;
        boolean limited = !own.isEmpty();
        for (Lane lane : own) {
            double laneWait = waitOf(lane, limitsOf(lane));
            limited &= laneWait > 0 && limitsSetThePace(lane);
            wait = Math.max(wait, Math.max(laneWait, pauseOf(lane)));
        }
        if (pace.perSecond() == 0) {
            return limited ? OptionalDouble.of(wait + 2 * pace.overdueSeconds()) : OptionalDouble.empty();
        }
        double seconds = Math.max(wait + pace.latencySeconds(), limited ? 0 : counts.active() / pace.perSecond());
        return OptionalDouble.of(seconds + 2 * pace.overdueSeconds());
    }

    /** False if concurrency is the bottleneck, or if a task makes an unknown number of requests. */
    private static boolean limitsSetThePace(Lane lane) {
        QueueSettings settings = lane.queue.settings();
        if (lane.queue.isFull() || (lane.outlook != null && lane.outlook.crowded())) {
            return false;
        }
        if (lane.heldBy(Reason.INTERVAL)) {
            return !settings.carryoverIntervalCount();
        }
        // A lane has no reason for waiting at the moment its next request may go, even if its quota is used up.
        boolean spent = lane.waiting == null && lane.outlook != null && lane.outlook.spent();
        return (spent || lane.heldBy(Reason.RATE_LIMIT)) && !lane.size.type().hasSteps();
    }

    private List<Limit> limitsOf(Lane lane) {
        List<Limit> limits = new ArrayList<>();
        QueueSettings settings = lane.queue.settings();
        if (settings.limitsRate()) {
            double cap = (double) settings.intervalCap();
            Allowance starts = lane.waiting != null && lane.heldBy(Reason.INTERVAL)
                    ? new Allowance(0, cap, settings.interval(), lane.waiting.until())
                    : new Allowance(cap, cap, settings.interval(), Allowance.EVENLY);
            limits.add(limit(starts, rival -> rival.queue.settings().equals(settings)));
        }
        Outlook outlook = lane.outlook;
        if (outlook != null) {
            Predicate<Lane> ofModel = rival -> rival.model().equals(lane.model());
            Predicate<Lane> ofProvider =
                    rival -> rival.outlook != null && rival.outlook.provider().equals(outlook.provider());
            outlook.own().forEach(own -> limits.add(limit(own, ofModel)));
            outlook.ceilings().forEach(ceiling -> limits.add(limit(ceiling, ofProvider)));
            if (!outlook.members().isEmpty()) {
                limits.add(new Limit(requests -> outlook.secondsInPool(requests, Outlook::allLimits, now), ofModel));
                limits.add(new Limit(requests -> outlook.secondsInPool(requests, Outlook::ceilings, now), ofProvider));
            }
        }
        return limits;
    }

    private Limit limit(Allowance allowance, Predicate<Lane> covers) {
        return new Limit(requests -> allowance.secondsFor(requests, now), covers);
    }

    private double waitOf(Lane lane, List<Limit> limits) {
        double wait = Double.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            double within = wait;
            wait = limits.stream()
                    .mapToDouble(limit -> limit.secondsFor.applyAsDouble(ahead(lane, limit, within)))
                    .max()
                    .orElse(0);
            if (wait == within) {
                break;
            }
        }
        return wait;
    }

    /** Seconds until the lane may go on. The allowances do not show a pause that a 429 asked for. */
    private double pauseOf(Lane lane) {
        Waiting waiting = lane.waiting;
        return waiting == null || waiting.until() == Waiting.INDEFINITELY ? 0 : (waiting.until() - now) / 1000.0;
    }

    /** How many requests use this limit until the lane's last is sent, supposing that takes {@code within} seconds. */
    private double ahead(Lane lane, Limit limit, double within) {
        Tenant tenant = lane.tenant();
        double own = 0;
        Map<Tenant, Double> ofOthers = new HashMap<>();
        for (Lane rival : lanes) {
            if (!limit.covers.test(rival) || (rival.overBudget() && !lane.overBudget())) {
                continue;
            }
            boolean sameQueue =
                    rival.size.lane().queue().equals(lane.size.lane().queue());
            double tasks =
                    Math.min((double) rival.size.tasks(), sameQueue ? Double.MAX_VALUE : mostStarts(rival, within));
            if (!rival.tenant().equals(tenant)) {
                ofOthers.merge(rival.tenant(), tasks, Double::sum);
            } else if (rival.size.priority() >= lane.size.priority()) {
                own += rival.size.priority() > lane.size.priority()
                        ? tasks
                        : Math.min(tasks, (double) lane.size.tasks());
            }
        }
        double ownByWeight = own / (double) weightOf.applyAsLong(tenant);
        return own
                + ofOthers.entrySet().stream()
                        .mapToDouble(other ->
                                Math.min(other.getValue(), ownByWeight * (double) weightOf.applyAsLong(other.getKey())))
                        .sum();
    }

    /** What the lane's queue lets it start within so many seconds. */
    private static double mostStarts(Lane lane, double seconds) {
        QueueSettings settings = lane.queue.settings();
        if (lane.waiting != null && lane.waiting.reason().needsAttention()) {
            return 0;
        }
        double perSecond = settings.limitsRate()
                ? 1000.0 * settings.intervalCap() / settings.interval()
                : Double.POSITIVE_INFINITY;
        if (lane.queue.isFull()) {
            perSecond = Math.min(perSecond, lane.queue.pace().perSecond());
        }
        return Double.isInfinite(perSecond)
                ? perSecond
                : perSecond * seconds / lane.queue.lanes().size();
    }
}
