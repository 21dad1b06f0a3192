package dev.sluice.quota.facts;

import dev.sluice.model.Waiting;

/** Turns wall-clock readings into a time that never runs backwards, so that a clock set back lengthens no wait. */
public final class SteadyClock {
    /** Readings this little out of order are stale, not a step, and must not move time forward by their lag. */
    private static final long STALE_MS = 1_000;

    private long latest;
    private long offset;

    public long read(long wall) {
        if (wall + offset < latest - STALE_MS) {
            offset = latest - wall;
        }
        latest = Math.max(latest, wall + offset);
        return latest;
    }

    public long latest() {
        return latest;
    }

    public long toWall(long steady) {
        return steady == Waiting.INDEFINITELY ? steady : steady - offset;
    }

    public long fromWall(long wall) {
        return wall + offset;
    }
}
