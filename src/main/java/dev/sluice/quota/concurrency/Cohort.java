package dev.sluice.quota.concurrency;

import dev.sluice.quota.facts.Send;
import java.util.HashSet;
import java.util.Set;

/**
 * The next so many requests sent under one concurrency limit, timed to the end. Following requests, where one might
 * count answers in a span of time, keeps short answers from speaking for the long ones.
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
    private final Set<Send> open = new HashSet<>();
    private int joined;
    private int answered;
    private double inFlightSum;
    private double latencySum;
    private double latencySquares;

    Cohort(int size) {
        this.size = size;
    }

    void offer(Send send) {
        if (joined < size) {
            joined++;
            open.add(send);
        }
    }

    /** Makes room for another in place of a request that brought no answer. */
    void withdraw(Send send) {
        if (open.remove(send)) {
            joined--;
        }
    }

    void answered(Send send, long now) {
        if (open.remove(send)) {
            answered++;
            add(send, now);
        }
    }

    /** The slowest few are not waited for, since one may hang. */
    boolean complete() {
        return joined == size && answered >= size - Math.max(1, size / 8);
    }

    Result close(long now) {
        double longest = 3 * latencySum / answered;
        for (Send send : open) {
            add(send, Math.min(now, send.at + (long) longest));
        }
        double mean = latencySum / size;
        return new Result(inFlightSum / size, mean, Math.sqrt(Math.max(0, latencySquares / size - mean * mean)) / mean);
    }

    private void add(Send send, long endedAt) {
        double latency = (double) Math.max(1, endedAt - send.at);
        inFlightSum += send.others + 1;
        latencySum += latency;
        latencySquares += latency * latency;
    }
}
