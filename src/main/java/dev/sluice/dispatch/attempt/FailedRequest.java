package dev.sluice.dispatch.attempt;

import dev.sluice.model.AttemptCounts;
import dev.sluice.quota.health.Blame;

/**
 * A task's failed request, with all that the {@link RetryPolicy} goes by. The counts are those of the task's row, so
 * they outlast a restart.
 */
public final class FailedRequest extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** How far the provider may have got with the request. */
    public enum Exposure {
        UNPROCESSED,
        /** It answered with an error of its own. */
        MAYBE_PROCESSED,
        /** It answered with a 200, or not at all. */
        MAYBE_BILLED
    }

    /**
     * What the answer, or the lack of one, says.
     *
     * @param retryable whether the same request could succeed another time
     * @param hintMs when the provider said to return, or a negative number
     */
    public record Cause(Blame blame, boolean retryable, Exposure exposure, long hintMs) {}

    final transient Cause cause;
    final transient AttemptCounts attemptCounts;
    final int maxRetries;

    /** From 0 to 1. It is drawn once, so that the task's row and fault tolerance agree on the wait. */
    final double jitter;

    public FailedRequest(Cause cause, AttemptCounts attemptCounts, int maxRetries, double jitter) {
        super(null, null, false, false);
        this.cause = cause;
        this.attemptCounts = attemptCounts;
        this.maxRetries = maxRetries;
        this.jitter = jitter;
    }
}
