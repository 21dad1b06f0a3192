package dev.sluice.quota.inferred;

import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.TrackedRequest;

/**
 * Spaces out a model's flex requests while that tier has no capacity. Other requests do not feel it.
 *
 * <pre>gap = 2 × gap after a refusal, gap ÷ 2 after an answer; from 50 ms to 30 s, or else 0</pre>
 */
public final class FlexCapacity {
    private static final long SHORTEST_GAP_MS = 50;
    private static final long LONGEST_GAP_MS = 30_000;

    private final Obstacle.Cause cause;
    private long gapMs;
    private long lastAt;

    /** Requests up to this ordinal were sent before the gap last grew, so their refusals do not grow it again. */
    private long reactedAfter;

    public FlexCapacity(String owner) {
        cause = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": the flex tier has no capacity");
    }

    public void check(Obstacle obstacle) {
        if (gapMs > 0) {
            obstacle.add(cause, lastAt + gapMs);
        }
    }

    public void taken(TrackedRequest request) {
        lastAt = request.sentAt;
    }

    public void answered() {
        gapMs = gapMs < 2 * SHORTEST_GAP_MS ? 0 : gapMs / 2;
    }

    public void refused(TrackedRequest request, long retryAfterMs, long newest, long now) {
        if (request.ordinal > reactedAfter) {
            reactedAfter = newest;
            lastAt = now;
            gapMs = Math.min(LONGEST_GAP_MS, Math.max(Math.max(SHORTEST_GAP_MS, retryAfterMs), 2 * gapMs));
        }
    }
}
