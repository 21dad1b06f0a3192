package dev.sluice.quota.concurrency;

import dev.sluice.quota.facts.TrackedRequest;
import java.util.HashSet;
import java.util.Set;

/**
 * The next so many requests sent under one concurrency limit, each timed to its end. Counting the answers in a span of
 * time instead would favour the short ones.
 */
final class Cohort {
    /**
     * What a cohort showed.
     *
     * @param spread the standard deviation of latency over its mean
     */
    record Result(double inFlight, double latencyMs, double spread) {
        /** Answers a millisecond, by Little's law. */
        double throughput() {
            return inFlight / latencyMs;
        }
    }

    private final int size;
    private final Set<TrackedRequest> open = new HashSet<>();
    private int joined;
    private int answered;
    private double inFlightSum;
    private double latencySum;
    private double latencySquares;

    Cohort(int size) {
        this.size = size;
    }

    void offer(TrackedRequest request) {
        if (joined < size) {
            joined++;
            open.add(request);
        }
    }

    /** Makes room for another in place of a request that brought no answer. */
    void withdraw(TrackedRequest request) {
        if (open.remove(request)) {
            joined--;
        }
    }

    void answered(TrackedRequest request, long now) {
        if (open.remove(request)) {
            answered++;
            add(request, now);
        }
    }

    /** The slowest few are not waited for, since one may hang. */
    boolean complete() {
        return joined == size && answered >= size - Math.max(1, size / 8);
    }

    Result close(long now) {
        double longest = 3 * latencySum / answered;
        for (TrackedRequest request : open) {
            add(request, Math.min(now, request.sentAt + (long) longest));
        }
        double mean = latencySum / size;
        return new Result(inFlightSum / size, mean, Math.sqrt(Math.max(0, latencySquares / size - mean * mean)) / mean);
    }

    private void add(TrackedRequest request, long endedAt) {
        double latency = (double) Math.max(1, endedAt - request.sentAt);
        inFlightSum += request.othersInFlight + 1;
        latencySum += latency;
        latencySquares += latency * latency;
    }
}
