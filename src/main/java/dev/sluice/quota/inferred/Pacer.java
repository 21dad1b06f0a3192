package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.inferred.Recoveries.Mark;
import org.jspecify.annotations.Nullable;

/**
 * A model's requests a second, learned from refusals. A run is a series of refusals with no request accepted between.
 *
 * <pre>
 * first run   rate = min(rate, max(8, 0.8 × requests accepted in the last second))
 * searching   rate doubles every 1.5 s, while it is what holds requests back
 * later runs  sustained = min(refused rate, the rate that {@link Recoveries} measures)
 *             target    = max(1.02 × sustained, min(refused rate, 1.5 × sustained))
 * climbing    rate = start + (target − start) × t + 0.2 × target × max(0, t − 1)³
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

    private final Obstacle.Cause cause;
    private final double share;
    private final Spacing spacing = new Spacing();
    private final Spacing backlogShare = new Spacing();
    private final Recoveries recoveries = new Recoveries();
    private final Noise noise = new Noise();

    private double rate = Double.POSITIVE_INFINITY;
    private double openingRate = Double.POSITIVE_INFINITY;
    private boolean heldRequestBack;
    private long lastTakeAt;

    /** A clock that runs only while there are requests to send, so that idle time lowers no measurement. */
    private long busyMs;

    private @Nullable RefusalRun run;
    private long runBlockedMs;
    private long runAdmitted;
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

    Pacer(String owner, double share) {
        this.cause = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": requests per second");
        this.share = share;
    }

    /** To be asked after the announced limits, so that the rate only grows while it is what holds requests back. */
    void check(boolean live, Obstacle obstacle) {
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
    void taken(boolean live, long heldUntil, long now) {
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
            grow(1000 / rate);
        }
        heldRequestBack = false;
        noise.sent();
        if (!live || run != null) {
            spacing.spend(1000 / rate, Spacing.LATENESS_MS, now);
        }
        if (!live && share < 1 && measurements >= MEASUREMENTS_TO_BE_SURE) {
            backlogShare.spend(1000 / (share * rate), Spacing.LATENESS_MS, now);
        }
    }

    private void grow(double elapsedMs) {
        if (measurements == 0) {
            rate *= Math.pow(2, Math.min(1, elapsedMs / DOUBLING_MS));
            return;
        }
        climbProgress += elapsedMs / climbMs;
        double start = HEADROOM * sustainedRate;
        double beyond = Math.max(0, climbProgress - 1);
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

    /** Whether a refusal is one of those that come at any rate, and are not worth slowing down for. */
    boolean tolerates() {
        return noise.tolerates();
    }

    /**
     * Learns from the refusal that begins a run.
     *
     * @param admitted how many of the model's requests the provider has taken so far
     * @param lastSecond how many of them in the second before this one
     */
    void onset(long admitted, int lastSecond, long now) {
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
            boolean enoughSamples = admitted - run.onset.admitted() >= Recoveries.MIN_SAMPLE;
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
        spacing.restartAt(now);
    }

    /** Measures the sustained rate again, as if the current run were to end after this long. */
    void blockedFor(long ms, long admitted) {
        runAdmitted = admitted;
        runBlockedMs = ms;
        if (run == null || !run.measurable) {
            return;
        }
        // A run far longer than those before it is an incident, and says nothing of the limit.
        long counted = ms > run.longestBlockedMs ? 0 : ms;
        var end = new Mark(admitted, run.onset.busyMs() + counted);
        double sustained = Math.max(run.provenRate, recoveries.rateUntil(end, blockedMs));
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
        double sureMs = Math.max(Math.max(4_000, patienceMs), 1000 * REQUESTS_PER_CLIMB / sustainedRate);
        climbMs = sureMs / Math.pow(2, Math.max(0, MEASUREMENTS_TO_BE_SURE - measurements));
        // A measurement is trusted for about twice as long as it took to make.
        climbMs = Math.min(climbMs, Math.max(DOUBLING_MS, 2.0 * (busyMs - watchingSince)));
    }

    /** The rate that refusals have shown the provider to sustain; infinite if they have shown none. */
    double limit() {
        return measurements > 0 ? Math.max(sustainedRate, rate) : Double.POSITIVE_INFINITY;
    }

    void save(ObjectNode saved) {
        if (measurements > 0) {
            saved.put("requestsPerSecond", limit()).put("refusingForMs", Math.round(blockedMs));
        }
    }

    void restore(JsonNode saved, long admitted, long now) {
        double savedRate = saved.path("requestsPerSecond").asDouble();
        if (savedRate > 0) {
            measurements = MEASUREMENTS_TO_BE_SURE;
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
