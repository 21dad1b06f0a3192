package dev.sluice.quota.concurrency;

import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.facts.TrackedRequest;
import java.util.ArrayDeque;

/**
 * Raises the limit on requests in flight with every answer, for as long as the server keeps up. Trials take several latencies for each
 * doubling, which is far too long where an answer takes a minute.
 *
 * <pre>
 * unqueued = the mean latency of the first 8 requests, which may have queued too; so it is at most
 *            3 × the least of them, or 1.5 × the next least if that is more
 * carried  = the most answers that have come within one such latency
 * limit    = carried × growth, where growth = 6 minutes ÷ unqueued, from 2 to 3, or to 6 if answers are slow
 * </pre>
 *
 * A server with a few slots carries no more when it is sent more. So the limit stops by itself, at a queue that clears
 * in a few latencies and well before a time-out.
 */
final class FastStart {
    private static final double LONGEST_QUEUE_MS = 360_000;
    private static final double LEAST_GROWTH = 2;
    private static final double MOST_GROWTH = 3;
    private static final double MOST_GROWTH_IF_SLOW = 6;
    private static final double CLEAR_GROWTH = 1.25;

    /** Fewer may be one slot and some luck. */
    private static final int LEAST_CARRIED = 6;

    /** Room is let in over a quarter of a latency, so that a limit that it runs into refuses few requests. */
    private static final int SPREAD = 4;

    private final ArrayDeque<Long> answeredAt = new ArrayDeque<>();
    private final Spacing spacing = new Spacing();
    private final Spacing rising = new Spacing();
    private int mostInFlight;
    private int samples;
    private double latencySum;
    private double leastMs = Double.POSITIVE_INFINITY;
    private double nextLeastMs = Double.POSITIVE_INFINITY;
    private int carried;
    private int carriedWhenAsked;

    /** For the trials that take over. It leans to the least, since with very few slots even the first requests queued. */
    double latencyWithoutQueueMs() {
        return Math.min(unqueuedMs(), 1.5 * leastMs);
    }

    boolean grewSinceAsked() {
        boolean grew = carried > CLEAR_GROWTH * carriedWhenAsked;
        carriedWhenAsked = carried;
        return grew;
    }

    /** Infinite before the first answer. */
    private double unqueuedMs() {
        return samples == 0 ? leastMs : Math.min(latencySum / samples, Math.max(3 * leastMs, 1.5 * nextLeastMs));
    }

    int limit() {
        double most = unqueuedMs() > ThroughputLimit.SLOW_MS ? MOST_GROWTH_IF_SLOW : MOST_GROWTH;
        return carried < LEAST_CARRIED
                ? 0
                : (int) (carried * Math.max(LEAST_GROWTH, Math.min(most, LONGEST_QUEUE_MS / unqueuedMs())));
    }

    long readyAt(int inFlight) {
        return Math.max(spacing.readyAt(), inFlight < mostInFlight ? 0 : rising.readyAt());
    }

    void taken(TrackedRequest request, int limit) {
        long now = request.sentAt;
        if (request.othersInFlight >= mostInFlight) {
            mostInFlight = request.othersInFlight + 1;
            rising.spend(ThroughputLimit.MS_FOR_ONE_MORE, Spacing.LATENESS_MS, now);
        }
        if (samples > 0) {
            spacing.spend(unqueuedMs() / (SPREAD * limit), Spacing.LATENESS_MS, now);
        }
    }

    void answered(TrackedRequest request, long now) {
        boolean amongFirst = request.ordinal <= FirstContact.MOST_UNANSWERED;
        if (amongFirst || samples == 0) {
            double latencyMs = (double) (now - request.sentAt);
            samples++;
            latencySum += latencyMs;
            nextLeastMs = Math.min(nextLeastMs, Math.max(leastMs, latencyMs));
            leastMs = Math.min(leastMs, latencyMs);
        }
        // Late answers were queued, or are bunched by a stall, and would make the server seem wider than it is.
        if (now - request.sentAt > 2 * unqueuedMs()) {
            return;
        }
        answeredAt.add(now);
        while (now - answeredAt.getFirst() > unqueuedMs()) {
            answeredAt.removeFirst();
        }
        carried = Math.max(carried, answeredAt.size());
    }
}
