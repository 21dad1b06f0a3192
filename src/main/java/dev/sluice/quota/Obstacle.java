package dev.sluice.quota;

import dev.sluice.task.Waiting;
import org.jspecify.annotations.Nullable;

/** Collects what stands in a request's way, and keeps whatever lasts longest. One is reused for every check. */
final class Obstacle {
    /** A reason to wait, worded once because checks are frequent. */
    record Cause(Waiting.Reason reason, String detail) {}

    private final SteadyClock clock;
    private @Nullable Cause cause;
    private long until;
    private boolean requested;

    Obstacle(SteadyClock clock) {
        this.clock = clock;
    }

    void clear(long now, boolean forARequest) {
        cause = null;
        until = now;
        requested = forARequest;
    }

    /** Whether a request is really waiting, which the learners go by. Otherwise someone only looks. */
    boolean requested() {
        return requested;
    }

    void add(Cause candidate, long readyAt) {
        if (readyAt > until) {
            cause = candidate;
            until = readyAt;
        }
    }

    /** Cuts short whatever has been added so far. */
    void endBy(long latest) {
        until = Math.min(until, latest);
    }

    boolean found() {
        return cause != null;
    }

    long until() {
        return until;
    }

    @Nullable
    Waiting toWaiting() {
        return cause == null ? null : new Waiting(cause.reason(), clock.toWall(until), cause.detail());
    }
}
