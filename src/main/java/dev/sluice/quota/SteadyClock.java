package dev.sluice.quota;

import dev.sluice.task.Waiting;

/** Turns wall-clock readings into a time that never runs backwards, so that a clock set back lengthens no wait. */
final class SteadyClock {
    /** Readings this little out of order are stale, not a step, and must not move time forward by their lag. */
    private static final long STALE_MS = 1_000;

    private long latest;
    private long offset;

    long read(long wall) {
        if (wall + offset < latest - STALE_MS) {
            offset = latest - wall;
        }
        latest = Math.max(latest, wall + offset);
        return latest;
    }

    long latest() {
        return latest;
    }

    long toWall(long steady) {
        return steady == Waiting.INDEFINITELY ? steady : steady - offset;
    }

    long fromWall(long wall) {
        return wall + offset;
    }
}
