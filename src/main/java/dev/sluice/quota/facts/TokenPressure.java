package dev.sluice.quota.facts;

import org.jspecify.annotations.Nullable;

/** Whether it is tokens that a model is short of: a limit on them has lately made a request wait. */
public final class TokenPressure {
    /** Long enough for the burst that follows the reset of a window. */
    private static final long MEMORY_MS = 10_000;

    private @Nullable TokenCount limit;
    private long waitedUntil;

    public void note(Obstacle obstacle) {
        TokenCount found = obstacle.tokenLimit();
        if (found != null && obstacle.requested()) {
            limit = found;
            waitedUntil = obstacle.until();
        }
    }

    public @Nullable TokenCount bindingLimit(long now) {
        return now - MEMORY_MS < waitedUntil ? limit : null;
    }
}
