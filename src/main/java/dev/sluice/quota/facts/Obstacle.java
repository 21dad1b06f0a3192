package dev.sluice.quota.facts;

import dev.sluice.model.Waiting;
import org.jspecify.annotations.Nullable;

/** Collects what stands in a request's way, and keeps whatever lasts longest. One is reused for every check. */
public final class Obstacle {
    /**
     * A reason to wait, worded once because checks are frequent.
     *
     * @param tokens null unless it is a limit on tokens
     */
    public record Cause(
            Waiting.Reason reason, String detail, @Nullable TokenCount tokens) {
        public Cause(Waiting.Reason reason, String detail) {
            this(reason, detail, null);
        }
    }

    private final SteadyClock clock;
    private @Nullable Cause cause;
    private long until;
    private boolean requested;

    public Obstacle(SteadyClock clock) {
        this.clock = clock;
    }

    public void clear(long now, boolean forRequest) {
        cause = null;
        until = now;
        requested = forRequest;
    }

    /** Whether the check is for a request that wants to go. A check for a status report must teach nothing. */
    public boolean requested() {
        return requested;
    }

    public void add(Cause candidate, long readyAt) {
        if (readyAt > until) {
            cause = candidate;
            until = readyAt;
        }
    }

    /** Cuts short whatever has been added so far. */
    public void endBy(long latest) {
        until = Math.min(until, latest);
    }

    public boolean found() {
        return cause != null;
    }

    /** Null unless what lasts longest is a limit on tokens. */
    public @Nullable TokenCount tokenLimit() {
        return cause == null ? null : cause.tokens();
    }

    public long until() {
        return until;
    }

    public @Nullable Waiting toWaiting() {
        return cause == null ? null : new Waiting(cause.reason(), clock.toWall(until), cause.detail());
    }
}
