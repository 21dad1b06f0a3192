package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.inferred.Recoveries.Mark;
import org.jspecify.annotations.Nullable;

/**
 * A model's requests a second, learned from refusals.
 *
 * <p>The rate doubles until two runs of refusals give a measure (see {@link Recoveries}). Then it settles just under
 * the measure, and creeps back up to the rate that was refused, and ever faster beyond.
 */
final class Pacer {
    private static final double SLOWEST_START = 8;
    private static final double SLOWEST = 1 / 120.0;
    private static final double OPENING_OVER_ANNOUNCED = 1.5;
    private static final double DOUBLING_MS = 1_500;
    private static final double UNDER_MEASURE = 0.96;

    /** One climb back to the edge, and so one or two refusals, for about this many requests. */
    private static final int REQUESTS_PER_CLIMB = 160;

    private static final int MEASURES_TO_BE_SURE = 3;
    private static final long SEARCH_MEMORY_MS = 150_000;
    private static final long SETTLED_MEMORY_MS = 1_800_000;
    private static final long REST_MS = 10_000;

    /** A run of refusals, and how things stood when it began. */
    private record Run(Mark onset, double rate, double cleanRate, double longestBlockedMs, boolean measurable) {}

    private final Obstacle.Cause cause;
    private final double share;
    private final Spacing spacing = new Spacing();
    private final Spacing backlogShare = new Spacing();
    private final Recoveries recoveries = new Recoveries();
    private final Noise noise = new Noise();

    private double rate = Double.POSITIVE_INFINITY;
    private double opening = Double.POSITIVE_INFINITY;
    private boolean limiting;
    private long lastTakeAt;
    private long busyMs;

    private @Nullable Run run;
    private long runBlockedMs;
    private long runAdmitted;
    private long watchingSince;
    private long lastOnsetAt;

    /** How long recent runs kept requests out. */
    private double blockedMs;

    /** 0 while searching. */
    private int measures;

    private int measuresAtOnset;

    private double measured;
    private double edge;
    private double climbed;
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
            limiting |= obstacle.requested() && obstacle.until() > before;
        }
    }

    /** With announced limits, what remains of them is spent a little faster than it refills at first, not at once. */
    void announce(double pace) {
        opening = Math.max(SLOWEST_START, OPENING_OVER_ANNOUNCED * pace);
        if (run == null && (Double.isInfinite(rate) || rate < opening)) {
            rate = opening;
        }
    }

    /** @param heldUntil until when limits on the rate kept this request back; any time after that was idle */
    void taken(boolean live, long heldUntil, long now) {
        long idleMs =
                Math.max(0, now - Math.max(lastTakeAt, Math.max(heldUntil, spacing.readyAt())) - Spacing.LATENESS_MS);
        busyMs += now - lastTakeAt - idleMs;
        lastTakeAt = now;
        if (run != null && now - lastOnsetAt - runBlockedMs > (measures > 0 ? SETTLED_MEMORY_MS : SEARCH_MEMORY_MS)) {
            search();
        }
        if (run == null && idleMs > REST_MS) {
            rate = Math.min(rate, opening);
        }
        if (limiting && idleMs == 0) {
            grow(1000 / rate);
        }
        limiting = false;
        noise.sent();
        if (!live || run != null) {
            spacing.spend(1000 / rate, Spacing.LATENESS_MS, now);
        }
        if (!live && share < 1 && measures >= MEASURES_TO_BE_SURE) {
            backlogShare.spend(1000 / (share * rate), Spacing.LATENESS_MS, now);
        }
    }

    private void grow(double elapsedMs) {
        if (measures == 0) {
            rate *= Math.pow(2, Math.min(1, elapsedMs / DOUBLING_MS));
            return;
        }
        climbed += elapsedMs / climbMs;
        double start = UNDER_MEASURE * measured;
        double beyond = Math.max(0, climbed - 1);
        rate = start + (edge - start) * climbed + 0.2 * edge * beyond * beyond * beyond;
        if (rate > 3 * edge) {
            search();
        }
    }

    /** Drops the measure, and lets the rate double from where it is. */
    void search() {
        measures = 0;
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
            boolean solid = admitted - run.onset.admitted() >= Recoveries.SOLID_SAMPLE;
            recoveries.add(new Mark(runAdmitted, run.onset.busyMs() + runBlockedMs));
            blockedMs = Math.max(solid ? 0.7 * blockedMs : blockedMs, (double) runBlockedMs);
            measures += solid || measures == 0 ? 1 : 0;
        }
        // A refusal well into a slow climb came at the very edge, whatever the pauses took from the measure.
        boolean slowClimb = climbed > 0.25 && climbed < 1.5 && climbed * climbMs > 3 * blockedMs;
        double cleanRate = slowClimb ? (measures > 2 ? 0.95 : 0.85) * rate : 0;
        run = new Run(onset, rate, cleanRate, Math.max(1_200, 3 * blockedMs), !recoveries.isEmpty());
        measuresAtOnset = measures;
        lastOnsetAt = now;
        spacing.restartAt(now);
    }

    /** Measures afresh, as if the run under way were to end after this long. */
    void keptOutFor(long ms, long admitted) {
        runAdmitted = admitted;
        runBlockedMs = ms;
        if (run == null || !run.measurable) {
            return;
        }
        // A run far longer than those before it is an incident, and says nothing of the limit.
        long counted = ms > run.longestBlockedMs ? 0 : ms;
        var end = new Mark(admitted, run.onset.busyMs() + counted);
        double sustained = Math.max(run.cleanRate, recoveries.rateUntil(end, blockedMs));
        measured = Math.max(SLOWEST, Math.min(run.rate, sustained));
        // Far under the rate that was refused, the measure is a first guess again.
        measures = run.rate > 1.3 * measured ? 1 : measuresAtOnset;
        settle(Math.min(run.rate, 1.5 * measured), Math.max(blockedMs, (double) counted));
    }

    private void settle(double refusedRate, double costOfRefusalMs) {
        edge = Math.max(1.02 * measured, refusedRate);
        rate = UNDER_MEASURE * measured;
        climbed = 0;
        // The longer a refusal keeps everything out, the more rarely one is risked.
        double patienceMs = Math.min(20 * costOfRefusalMs, 120_000 + 4 * costOfRefusalMs);
        double sureMs = Math.max(Math.max(4_000, patienceMs), 1000 * REQUESTS_PER_CLIMB / measured);
        climbMs = sureMs / Math.pow(2, Math.max(0, MEASURES_TO_BE_SURE - measures));
        // A measure is trusted for about as long as it took to make.
        climbMs = Math.min(climbMs, Math.max(DOUBLING_MS, 2.0 * (busyMs - watchingSince)));
    }

    /** The rate that refusals have shown the provider to sustain; infinite if they have shown none. */
    double limit() {
        return measures > 0 ? Math.max(measured, rate) : Double.POSITIVE_INFINITY;
    }

    void save(ObjectNode saved) {
        if (measures > 0) {
            saved.put("requestsPerSecond", limit()).put("refusingForMs", Math.round(blockedMs));
        }
    }

    void restore(JsonNode saved, long admitted, long now) {
        double savedRate = saved.path("requestsPerSecond").asDouble();
        if (savedRate > 0) {
            measures = MEASURES_TO_BE_SURE;
            measured = savedRate;
            watchingSince = busyMs - SEARCH_MEMORY_MS;
            runAdmitted = admitted;
            blockedMs = saved.path("refusingForMs").asDouble();
            settle(savedRate, blockedMs);
            run = new Run(new Mark(admitted, busyMs), rate, 0, 0, false);
            lastOnsetAt = now;
        }
    }
}
