package dev.sluice.dispatch.attempt;

import dev.sluice.model.AttemptCounts;
import dev.sluice.request.ProviderFailure;

/**
 * A task's failed request, with all that the {@link RetryPolicy} goes by. The counts are those of the task's row, so
 * they outlast a restart.
 */
public final class FailedRequest extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient ProviderFailure.Grounds grounds;
    final transient AttemptCounts attemptCounts;
    final int maxRetries;

    /** From 0 to 1. It is drawn once, so that the task's row and fault tolerance agree on the wait. */
    final double jitter;

    public FailedRequest(ProviderFailure.Grounds grounds, AttemptCounts attemptCounts, int maxRetries, double jitter) {
        super(null, null, false, false);
        this.grounds = grounds;
        this.attemptCounts = attemptCounts;
        this.maxRetries = maxRetries;
        this.jitter = jitter;
    }
}
