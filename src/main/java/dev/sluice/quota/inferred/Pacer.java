package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Waiting;
import dev.sluice.quota.announced.Tariff;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.quota.inferred.Recoveries.Mark;
import org.jspecify.annotations.Nullable;

/**
 * A model's requests a second, learned from refusals. Under a limit on tokens each counts by its {@link Weights}. A run is a series of refusals with no request accepted between.
 *
 * <pre>
 * first run   rate = min(rate, max(8, 0.8 × requests accepted in the last second))
 * searching   rate doubles every 1.5 s, while it is what holds requests back
 * later runs  sustained = min(refused rate, the rate that {@link Recoveries} measures)
 *             target    = max(1.02 × sustained, min(refused rate, 1.5 × sustained))
 * climbing    rate = start + (target − start) × t + 0.2 × target × (time past t = 1 ÷ breakaway)³
 *             where start = 0.96 × sustained, and t = time spent holding requests back ÷ climbMs
 * searching again once rate > 3 × target, or after long without a refusal
 * </pre>
 *
 * As in TCP CUBIC, the rate drops just under what worked, creeps back to where it was refused, and then rises ever
 * faster in case the limit has been raised.
 */
final class Pacer {
    private static final double SLOWEST_START = 8;
    private static final double SLOWEST = 1 / 120.0;
    private static final double OPENING_OVER_ANNOUNCED = 1.5;
    private static final double DOUBLING_MS = 1_500;
    private static final double HEADROOM = 0.96;

    /** A climb to the target ends in a refusal or two, so it is made to last about this many requests. */
    private static final int REQUESTS_PER_CLIMB = 160;

    /** A raised limit goes unnoticed until the climb is over, so a longer one is cut, by up to half. */
    private static final double LONG_CLIMB_MS = 16_000;

    /** How soon a rate that has passed its target takes off, if a refusal costs little. */
    private static final double BREAKAWAY_MS = 4_000;

    private static final int MEASUREMENTS_TO_BE_SURE = 3;
    private static final long SEARCH_MEMORY_MS = 150_000;
    private static final long SETTLED_MEMORY_MS = 1_800_000;
    private static final long IDLE_RESET_MS = 10_000;

    /**
     * A run of refusals, as it began.
     *
     * @param rate the rate that was refused
     * @param provenRate the least that the provider is known to sustain, or 0
     * @param longestBlockedMs if the run lasts longer, it is an incident and its length is not counted
     * @param measurable whether an earlier run gives something to measure from
     */
    private record RefusalRun(
            Mark onset, double rate, double provenRate, double longestBlockedMs, boolean measurable) {}

    private final Obstacle.Cause onRequests;
    private final Obstacle.Cause onTokens;
    private final TokenHabits habits;
    private final double share;
    private final Spacing spacing = new Spacing();
    private final Spacing backlogShare = new Spacing();
    private final Recoveries recoveries = new Recoveries();
    private final Noise noise = new Noise();
    private final Weights weights = new Weights();

    /** The weight of all requests so far, and of those that the provider did not take. */
    private double sent;

    private double notAdmitted;
    private double lastWeight = 1;

    private double rate = Double.POSITIVE_INFINITY;
    private double openingRate = Double.POSITIVE_INFINITY;
    private boolean heldRequestBack;
    private long lastTakeAt;

    /** A clock that runs only while there are requests to send, so that idle time lowers no measurement. */
    private long busyMs;

    private @Nullable RefusalRun run;
    private long runBlockedMs;
    private double runAdmitted;
    private long watchingSince;
    private long lastOnsetAt;

    /** For how long recent runs blocked all requests. */
    private double blockedMs;

    /** How many measurements support the sustained rate; 0 while searching. */
    private int measurements;

    private int measurementsAtOnset;

    private double sustainedRate;
    private double targetRate;
    private double climbProgress;
    private double climbMs;

    Pacer(String owner, TokenHabits habits, double share) {
        onRequests = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": requests per second");
        onTokens = new Obstacle.Cause(
                Waiting.Reason.RATE_LIMIT, owner + ": tokens per second", Tariff.TOTAL.count(habits));
        this.habits = habits;
        this.share = share;
    }

    /** To be asked after the announced limits, so that the rate only grows while it is what holds requests back. */
    void check(boolean live, Obstacle obstacle) {
        Obstacle.Cause cause = weights.unit() > 0 ? onTokens : onRequests;
        if (!live) {
            obstacle.add(cause, backlogShare.readyAt());
        }
        if (!live || run != null) {
            long before = obstacle.until();
            obstacle.add(cause, spacing.readyAt());
            heldRequestBack |= obstacle.requested() && obstacle.until() > before;
        }
    }

    /** Starts the rate a little above the announced refill, so that a full allowance is not spent in one burst. */
    void announce(double pace) {
        openingRate = Math.max(SLOWEST_START, OPENING_OVER_ANNOUNCED * pace);
        if (run == null && (Double.isInfinite(rate) || rate < openingRate)) {
            rate = openingRate;
        }
    }

    /** @param heldUntil until when limits on the rate kept this request back; any time after that was idle */
    void taken(TrackedRequest request, long heldUntil) {
        long now = request.sentAt;
        weights.sent(tokensOf(request));
        long idleMs =
                Math.max(0, now - Math.max(lastTakeAt, Math.max(heldUntil, spacing.readyAt())) - Spacing.LATENESS_MS);
        busyMs += now - lastTakeAt - idleMs;
        lastTakeAt = now;
        if (run != null
                && now - lastOnsetAt - runBlockedMs > (measurements > 0 ? SETTLED_MEMORY_MS : SEARCH_MEMORY_MS)) {
            search();
        }
        if (run == null && idleMs > IDLE_RESET_MS) {
            rate = Math.min(rate, openingRate);
        }
        if (heldRequestBack && idleMs == 0) {
            grow(1000 * lastWeight / rate);
        }
        heldRequestBack = false;
        resized(request);
        noise.sent(request.weight);
    }

    /** Charges whatever the request weighs more than it did. */
    void resized(TrackedRequest request) {
        lastWeight = weights.of(tokensOf(request));
        double more = lastWeight - request.weight;
        request.weight = lastWeight;
        sent += more;
        request.weightSoFar = sent;
        if (!request.live || run != null) {
            spacing.spend(intervalMs(more, rate), Spacing.LATENESS_MS, request.sentAt);
        }
        if (!request.live && share < 1 && measurements >= MEASUREMENTS_TO_BE_SURE) {
            backlogShare.spend(intervalMs(more, rate) / share, Spacing.LATENESS_MS, request.sentAt);
        }
    }

    /** However large a request is, the next one waits no longer than at the slowest rate. */
    private static double intervalMs(double weight, double rate) {
        return 1000 * Math.min(weight / rate, 1 / SLOWEST);
    }

    void notAdmitted(TrackedRequest request) {
        notAdmitted += request.weight;
    }

    private double tokensOf(TrackedRequest request) {
        return Math.max(1, habits.likelyTotal(request.demand));
    }

    double meanTokens() {
        return weights.meanTokens();
    }

    private void grow(double elapsedMs) {
        if (measurements == 0) {
            rate *= Math.pow(2, Math.min(1, elapsedMs / DOUBLING_MS));
            return;
        }
        climbProgress += elapsedMs / climbMs;
        double start = HEADROOM * sustainedRate;
        double breakawayMs = Math.max(Math.max(BREAKAWAY_MS, 20 * blockedMs), 1000 * leastSample() / sustainedRate);
        double beyond = Math.max(0, climbProgress - 1) * Math.max(1, climbMs / breakawayMs);
        rate = start + (targetRate - start) * climbProgress + 0.2 * targetRate * beyond * beyond * beyond;
        if (rate > 3 * targetRate) {
            search();
        }
    }

    /** Drops the measurements, and lets the rate double from where it is. */
    void search() {
        measurements = 0;
        blockedMs = 0;
        runBlockedMs = 0;
        run = null;
        recoveries.clear();
    }

    void searchFrom(HiddenRate known, long now) {
        search();
        weights.adopt(known.tokensARequest());
        rate = known.requestsPerSecond();
        spacing.restartAt(now);
    }

    /** Whether a refusal is one of those that come at any rate, and are not worth slowing down for. */
    boolean tolerates() {
        return noise.tolerates();
    }

    /**
     * Learns from the refusal that begins a run.
     *
     * @param lastSecond how many requests the provider took in the second before this one
     */
    void onset(TrackedRequest request, int lastSecond, long now) {
        // Packs grow until one is refused, so that one is large under any limit.
        if (request.inputs == 1 && weights.refused(tokensOf(request))) {
            search();
        }
        double admitted = request.weightSoFar - notAdmitted;
        var onset = new Mark(admitted, busyMs);
        double restored = run == null ? 0 : noise.onset(rate, onset);
        if (restored > 0) {
            rate = restored;
            search();
            return;
        }
        if (run == null) {
            rate = Math.min(rate, Math.max(SLOWEST_START, 0.8 * lastSecond));
            watchingSince = busyMs;
        } else {
            boolean enoughSamples = admitted - run.onset.admitted() >= leastSample();
            recoveries.add(new Mark(runAdmitted, run.onset.busyMs() + runBlockedMs));
            blockedMs = Math.max(enoughSamples ? 0.7 * blockedMs : blockedMs, (double) runBlockedMs);
            measurements += enoughSamples || measurements == 0 ? 1 : 0;
        }
        // A refusal well into a slow climb shows that nearly this rate works, even if pauses lowered the measurement.
        boolean slowClimb = climbProgress > 0.25 && climbProgress < 1.5 && climbProgress * climbMs > 3 * blockedMs;
        double provenRate = slowClimb ? (measurements > 2 ? 0.95 : 0.85) * rate : 0;
        run = new RefusalRun(onset, rate, provenRate, Math.max(1_200, 3 * blockedMs), !recoveries.isEmpty());
        measurementsAtOnset = measurements;
        lastOnsetAt = now;
        // A bucket that has just run dry would refuse the next request too.
        spacing.restartAt(now + (measurements > 0 ? (long) intervalMs(request.weight, Math.max(1, rate)) : 0));
    }

    private double leastSample() {
        return Recoveries.MIN_SAMPLE * weights.grain();
    }

    /** Measures the sustained rate again, as if the current run were to end after this long. */
    void blockedFor(long ms) {
        double admitted = sent - notAdmitted;
        runAdmitted = admitted;
        runBlockedMs = ms;
        if (run == null || !run.measurable) {
            return;
        }
        // A run far longer than those before it is an incident, and says nothing of the limit.
        long counted = ms > run.longestBlockedMs ? 0 : ms;
        var end = new Mark(admitted, run.onset.busyMs() + counted);
        double sustained = Math.max(run.provenRate, recoveries.rateUntil(end, blockedMs, leastSample()));
        sustainedRate = Math.max(SLOWEST, Math.min(run.rate, sustained));
        // A result far below the rate that was refused is uncertain, and counts as a first measurement.
        measurements = run.rate > 1.3 * sustainedRate ? 1 : measurementsAtOnset;
        settle(Math.min(run.rate, 1.5 * sustainedRate), Math.max(blockedMs, (double) counted));
    }

    private void settle(double lastRefusedRate, double costOfRefusalMs) {
        targetRate = Math.max(1.02 * sustainedRate, lastRefusedRate);
        rate = HEADROOM * sustainedRate;
        climbProgress = 0;
        // The longer a refusal blocks all requests, the more rarely one is risked.
        double patienceMs = Math.min(20 * costOfRefusalMs, 120_000 + 4 * costOfRefusalMs);
        double usualMs = 1000 * REQUESTS_PER_CLIMB * weights.grain() / sustainedRate;
        double sureMs = Math.max(Math.max(4_000, patienceMs), Math.max(usualMs / 2, Math.min(usualMs, LONG_CLIMB_MS)));
        climbMs = sureMs / Math.pow(2, Math.max(0, MEASUREMENTS_TO_BE_SURE - measurements));
        // A measurement is trusted for about twice as long as it took to make.
        climbMs = Math.min(climbMs, Math.max(DOUBLING_MS, 2.0 * (busyMs - watchingSince)));
    }

    /** Null if refusals have shown none. */
    @Nullable
    HiddenRate limit() {
        return measurements > 0 ? new HiddenRate(Math.max(sustainedRate, rate), weights.unit()) : null;
    }

    void save(HiddenRate known, ObjectNode saved) {
        saved.put("requestsPerSecond", known.requestsPerSecond())
                .put("tokensARequest", known.tokensARequest())
                .put("refusingForMs", Math.round(blockedMs));
    }

    void restore(JsonNode saved, long now) {
        double admitted = sent - notAdmitted;
        double savedRate = saved.path("requestsPerSecond").asDouble();
        if (savedRate > 0) {
            measurements = MEASUREMENTS_TO_BE_SURE;
            weights.adopt(saved.path("tokensARequest").asDouble());
            sustainedRate = savedRate;
            watchingSince = busyMs - SEARCH_MEMORY_MS;
            runAdmitted = admitted;
            blockedMs = saved.path("refusingForMs").asDouble();
            settle(savedRate, blockedMs);
            run = new RefusalRun(new Mark(admitted, busyMs), rate, 0, 0, false);
            lastOnsetAt = now;
        }
    }
}
