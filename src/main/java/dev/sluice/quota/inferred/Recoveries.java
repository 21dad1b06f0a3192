package dev.sluice.quota.inferred;

import java.util.ArrayDeque;

/**
 * Measures the rate that a provider sustains, between the moments at which runs of refusals ended.
 *
 * <pre>rate = requests accepted between two such moments ÷ busy time between them</pre>
 *
 * The provider's allowance is at the same level at each of them: a window has just reset, or a bucket has just run dry.
 * So whatever it accepted in between, it also refilled.
 */
final class Recoveries {
    /** A measurement over fewer requests is rough. */
    static final int MIN_SAMPLE = 20;

    private static final int KEPT = 64;

    /** How many requests the provider had taken by then, and for how long there had been requests to send. */
    record Mark(double admitted, long busyMs) {
        double rateUntil(Mark later) {
            // A small count may be one short, as requests overtake each other.
            double count = Math.max(0, later.admitted - admitted);
            return 1000.0 * (count < MIN_SAMPLE ? count + 1 : count) / Math.max(1, later.busyMs - busyMs);
        }
    }

    private final ArrayDeque<Mark> marks = new ArrayDeque<>();
    private Mark start = new Mark(0, 0);

    boolean isEmpty() {
        return marks.isEmpty();
    }

    void add(Mark mark) {
        if (marks.size() == KEPT) {
            start = marks.removeLast();
        }
        marks.addFirst(mark);
    }

    void clear() {
        if (!marks.isEmpty()) {
            start = marks.getFirst();
            marks.clear();
        }
    }

    /**
     * Requests a second since the newest mark that gives a large enough sample. The provider's window is at least as
     * long as it has blocked requests, so marks younger than half of that are skipped. Among marks up to three times
     * that old, whose spans may cover only part of a window, the highest rate wins.
     */
    double rateUntil(Mark now, double blockedMs, double leastSample) {
        double rate = start.rateUntil(now);
        boolean enoughSamples = false;
        for (Mark mark : marks) {
            long ageMs = now.busyMs - mark.busyMs;
            if (enoughSamples && ageMs > 3 * blockedMs) {
                break;
            } else if (ageMs >= blockedMs / 2) {
                rate = Math.max(enoughSamples ? rate : 0, mark.rateUntil(now));
                enoughSamples = now.admitted - mark.admitted >= leastSample;
            }
        }
        return rate;
    }
}
