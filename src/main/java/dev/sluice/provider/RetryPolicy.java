package dev.sluice.provider;

import dev.sluice.quota.Blame;
import dev.sluice.task.Tally;
import io.smallrye.faulttolerance.api.CustomBackoff;
import io.smallrye.faulttolerance.api.CustomBackoffStrategy;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.eclipse.microprofile.faulttolerance.Retry;
import org.jspecify.annotations.Nullable;

/**
 * The one retry policy. {@link #decide} says whether and when, from counts that the task's row keeps across
 * restarts, and the annotations on {@link #retrying} do the waiting and the calling again.
 */
@Singleton
public class RetryPolicy {
    /** Failures of one step that cost no retry because they were not the task's fault. */
    public static final int FREE_RETRIES = 20;

    private static final long FIRST_DELAY_MS = 1000;
    private static final long LONGEST_BACKOFF_MS = 60_000;
    private static final long LONGEST_HINT_MS = Duration.ofDays(1).toMillis();
    private static final double JITTER = 0.25;

    /** Another attempt, after a delay, with the counts that it leaves. */
    public record Again(Tally tally, long delayMs) {}

    /** Asks {@link #retrying} for another attempt. */
    public static final class Later extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final long delayMs;

        public Later(long delayMs) {
            super(null, null, false, false);
            this.delayMs = delayMs;
        }
    }

    /** Waits as long as the failed attempt asked. */
    public static final class AsAsked implements CustomBackoffStrategy {
        @Override
        public void init(long initialDelayInMillis) {}

        @Override
        public long nextDelayInMillis(Throwable failure) {
            return ((Later) failure).delayMs;
        }
    }

    /** Cancelling the result does not stop the retries: an attempt ends them by succeeding. */
    @Retry(maxRetries = -1, maxDuration = 0, jitter = 0, retryOn = Later.class)
    @CustomBackoff(AsAsked.class)
    public <T> Uni<T> retrying(Supplier<Uni<T>> attempt) {
        return attempt.get();
    }

    /** What follows a failed request, or null if the failure is final. */
    public static @Nullable Again decide(Outcome outcome, Tally tally, int maxRetries, RandomGenerator random) {
        if (maxRetries == 0 && outcome.maybeProcessed()) {
            return null;
        }
        if (outcome.blame() == Blame.NOBODY) {
            return new Again(tally, 0);
        }
        long delay = outcome.retryAfterMs() > 0
                ? Math.min(outcome.retryAfterMs(), LONGEST_HINT_MS)
                : Math.min(FIRST_DELAY_MS << Math.min(tally.retries() + tally.freeRetries(), 16), LONGEST_BACKOFF_MS);
        delay += (long) (Math.min(delay, LONGEST_BACKOFF_MS) * JITTER * random.nextDouble());
        if (outcome.blame() == Blame.FREE && tally.freeRetries() < FREE_RETRIES) {
            return new Again(tally.retriedFree(), delay);
        }
        ProviderFailure failure = outcome.failure();
        return failure != null && failure.retryable() && tally.retries() < maxRetries
                ? new Again(tally.retried(), delay)
                : null;
    }
}
