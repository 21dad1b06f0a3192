package dev.sluice.quota.inferred;

import java.util.ArrayDeque;

/**
 * The moments at which runs of refusals ended. The provider's allowance stood the same at each of them, be it a window
 * that had just turned or a bucket that had just run dry. So what it took between two of them, over the time between
 * them, is a rate that it sustains.
 */
final class Recoveries {
    /** A measure over fewer requests is rough. */
    static final int SOLID_SAMPLE = 20;

    private static final int KEPT = 64;

    /** How many requests the provider had taken by then, and for how long there had been requests to send. */
    record Mark(long admitted, long busyMs) {
        double rateUntil(Mark later) {
            // A small count may be one short, as requests overtake each other.
            long count = Math.max(0, later.admitted - admitted);
            return 1000.0 * (count < SOLID_SAMPLE ? count + 1 : count) / Math.max(1, later.busyMs - busyMs);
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
     * Requests a second since the latest marks that make a solid sample. A window is at least as long as it has kept
     * requests out, so shorter spans do not count, and of those that may cut a window in two the best does.
     */
    double rateUntil(Mark now, double blockedMs) {
        double rate = start.rateUntil(now);
        boolean solid = false;
        for (Mark mark : marks) {
            long ageMs = now.busyMs - mark.busyMs;
            if (solid && ageMs > 3 * blockedMs) {
                break;
            } else if (ageMs >= blockedMs / 2) {
                rate = Math.max(solid ? rate : 0, mark.rateUntil(now));
                solid = now.admitted - mark.admitted >= SOLID_SAMPLE;
            }
        }
        return rate;
    }
}
