package dev.sluice.quota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.task.Waiting;
import org.jspecify.annotations.Nullable;

/**
 * A model's requests a second, learned from refusals.
 *
 * <p>The provider's allowance is empty whenever refusals begin. So what it took between two such onsets, over the time
 * between them, is a rate that it sustains, be its limit a window or a bucket. The pacer doubles its rate until it has
 * that measure, settles just under it, and creeps back up to the rate that was refused, and ever faster beyond.
 */
final class Pacer {
    private static final double SLOWEST_START = 8;
    private static final double SLOWEST = 1 / 120.0;
    private static final double OPENING_OVER_ANNOUNCED = 1.5;
    private static final double DOUBLING_MS = 1_500;
    private static final double UNDER_MEASURE = 0.96;

    /** A measure over fewer requests is rough. */
    private static final int SOLID_SAMPLE = 20;

    /** One climb back to the edge, and so one or two refusals, for about this many requests. */
    private static final int REQUESTS_PER_CLIMB = 160;

    private static final int MEASURES_TO_BE_SURE = 3;
    private static final long SEARCH_MEMORY_MS = 150_000;
    private static final long SETTLED_MEMORY_MS = 1_800_000;
    private static final long REST_MS = 10_000;

    /** A moment at which refusals began: how much had been taken by then, and how long there had been work to send. */
    private record Onset(long admitted, long busyMs) {}

    private final Obstacle.Cause cause;
    private final double share;
    private final Spacing spacing = new Spacing();
    private final Spacing backlogShare = new Spacing();
    private final Noise noise = new Noise();

    private double rate = Double.POSITIVE_INFINITY;
    private double opening = Double.POSITIVE_INFINITY;
    private boolean limiting;
    private long lastTakeAt;
    private long busyMs;

    private @Nullable Onset latest;
    private @Nullable Onset earlier;
    private long lastOnsetAt;

    /** 0 while searching. */
    private int measures;

    private double measured;
    private double edge;
    private double climbed;
    private double darkMs;

    Pacer(String owner, double share) {
        this.cause = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": requests per second");
        this.share = share;
    }

    /** To be asked last, so that the rate only grows while nothing else holds requests back. */
    void check(boolean live, Obstacle obstacle) {
        if (!live) {
            obstacle.add(cause, backlogShare.readyAt());
        }
        if (!live || latest != null) {
            long before = obstacle.until();
            obstacle.add(cause, spacing.readyAt());
            limiting |= obstacle.until() > before;
        }
    }

    /** With announced limits, what remains of them is spent a little faster than it refills at first, not at once. */
    void announce(double pace) {
        opening = Math.max(SLOWEST_START, OPENING_OVER_ANNOUNCED * pace);
        if (latest == null && (Double.isInfinite(rate) || rate < opening)) {
            rate = opening;
        }
    }

    /** @param waited whether the request had to wait for anything, so that the time since the last was not idle */
    void taken(boolean live, boolean waited, long now) {
        long sinceLast = now - lastTakeAt;
        lastTakeAt = now;
        busyMs += waited ? sinceLast : Math.min(sinceLast, (long) Math.max(100, 2000 / rate));
        if (latest != null && now - lastOnsetAt > (measures > 0 ? SETTLED_MEMORY_MS : SEARCH_MEMORY_MS)) {
            search();
        }
        if (latest == null && !waited && sinceLast > REST_MS) {
            rate = Math.min(rate, opening);
        }
        if (limiting) {
            limiting = false;
            grow(1000 / rate);
        }
        noise.sent();
        if (!live || latest != null) {
            spacing.spend(1000 / rate, Spacing.LATENESS_MS, now);
        }
        if (!live && share < 1 && measures >= MEASURES_TO_BE_SURE) {
            backlogShare.spend(1000 / (share * measured), Spacing.LATENESS_MS, now);
        }
    }

    private void grow(double elapsedMs) {
        if (measures == 0) {
            rate *= Math.pow(2, Math.min(1, elapsedMs / DOUBLING_MS));
            return;
        }
        double requests = REQUESTS_PER_CLIMB / Math.pow(2, Math.max(0, MEASURES_TO_BE_SURE - measures));
        // The longer a refusal keeps everything out, the more rarely one is risked.
        climbed += elapsedMs / Math.max(Math.max(4_000, 8 * darkMs), 1000 * requests / measured);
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
        darkMs = 0;
        latest = null;
        earlier = null;
    }

    /** Whether a refusal is one of those that come at any rate, and are not worth slowing down for. */
    boolean tolerates() {
        return noise.tolerates();
    }

    void keptOutFor(long ms) {
        darkMs = Math.max(darkMs, (double) ms);
    }

    /**
     * Learns from the refusal that begins a run.
     *
     * @param admitted how many of the model's requests the provider has taken so far
     * @param lastSecond how many of them in the second before this one
     */
    void onset(long admitted, int lastSecond, long now) {
        var onset = new Onset(admitted, busyMs);
        lastOnsetAt = now;
        if (latest == null) {
            latest = onset;
            rate = Math.min(rate, Math.max(SLOWEST_START, 0.8 * lastSecond));
        } else {
            measure(latest, onset);
        }
        spacing.restartAt(now);
    }

    private void measure(Onset last, Onset onset) {
        boolean solid = onset.admitted - last.admitted >= SOLID_SAMPLE;
        Onset from = solid || earlier == null ? last : earlier;
        long count = onset.admitted - from.admitted;
        double sustained = 1000.0 * count / Math.max(1, onset.busyMs - from.busyMs);
        if (solid) {
            earlier = last;
            latest = onset;
        }
        boolean surprise = measures > 0 && rate <= measured;
        double restored = noise.onset(surprise, rate, onset.admitted, onset.busyMs);
        if (restored > 0) {
            rate = restored;
            search();
            return;
        }
        measured = Math.max(
                SLOWEST, Math.min(rate, count >= SOLID_SAMPLE / 2 ? sustained : Math.max(sustained, rate / 2)));
        settle(Math.min(rate, 1.5 * measured));
        measures += solid || measures == 0 ? 1 : 0;
        darkMs *= solid ? 0.7 : 1;
    }

    private void settle(double refusedRate) {
        edge = Math.max(1.02 * measured, refusedRate);
        rate = UNDER_MEASURE * measured;
        climbed = 0;
    }

    /** The rate that refusals have shown the provider to sustain; infinite if they have shown none. */
    double limit() {
        return measures > 0 ? Math.max(measured, rate) : Double.POSITIVE_INFINITY;
    }

    void save(ObjectNode saved) {
        if (measures > 0) {
            saved.put("requestsPerSecond", limit());
        }
    }

    void restore(JsonNode saved, long admitted, long now) {
        double savedRate = saved.path("requestsPerSecond").asDouble();
        if (savedRate > 0) {
            measures = MEASURES_TO_BE_SURE;
            measured = savedRate;
            settle(savedRate);
            latest = new Onset(admitted, busyMs);
            lastOnsetAt = now;
            lastTakeAt = now;
        }
    }
}
