package dev.sluice.dispatch.attempt;

import dev.sluice.model.AttemptCounts;
import dev.sluice.quota.health.Blame;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.ProviderFailure.Exposure;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.faulttolerance.api.CustomBackoffStrategy;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The one retry policy. {@code @RetryWhen} asks it whether to retry and {@code @CustomBackoff} when. An attempt writes
 * the same answers to the task's row, for whoever finds the task after a restart.
 */
@RegisterForReflection
public final class RetryPolicy implements Predicate<Throwable>, CustomBackoffStrategy {
    /** Failures of one step that cost no retry because they were not the task's fault. */
    public static final int FREE_RETRIES = 20;

    /** These do not lengthen the back-off, or the end of a backlog would wait minutes for its few unlucky tasks. */
    private static final int QUICK_FREE_RETRIES = 5;

    private static final long FIRST_DELAY_MS = 1000;
    private static final long LONGEST_BACKOFF_MS = 60_000;
    private static final long LONGEST_HINT_MS = Duration.ofDays(1).toMillis();
    private static final double JITTER = 0.25;

    @Override
    public boolean test(Throwable failure) {
        return failure instanceof FailedRequest failed && countsForRetry(failed) != null;
    }

    /** The provider's hint, or else 1, 2, 4 s and so on. A task that is not at fault waits for the governor alone. */
    @Override
    public long nextDelayInMillis(Throwable failure) {
        var failed = (FailedRequest) failure;
        if (blameOf(failed.grounds) == Blame.NOBODY) {
            return 0;
        }
        int earlier =
                failed.attemptCounts.retries() + Math.max(0, failed.attemptCounts.freeRetries() - QUICK_FREE_RETRIES);
        long backoff = Math.min(FIRST_DELAY_MS << Math.min(earlier, 16), LONGEST_BACKOFF_MS);
        long delay = failed.grounds.hintMs() > 0 ? Math.min(failed.grounds.hintMs(), LONGEST_HINT_MS) : backoff;
        // Jitter in proportion to a long hint would keep a backlog's last task waiting well after its quota is back.
        return delay + (long) (Math.min(delay, backoff) * JITTER * failed.jitter);
    }

    @Override
    public void init(long initialDelayInMillis) {}

    /** The task's counts once it has paid for the failure, or null if the failure is final. */
    public @Nullable AttemptCounts countsForRetry(FailedRequest failed) {
        AttemptCounts attemptCounts = failed.attemptCounts;
        Blame blame = blameOf(failed.grounds);
        if (failed.maxRetries == 0 && failed.grounds.exposure() != Exposure.UNPROCESSED) {
            return null;
        } else if (blame == Blame.NOBODY) {
            return attemptCounts;
        } else if (blame == Blame.FREE && attemptCounts.freeRetries() < FREE_RETRIES) {
            return attemptCounts.retriedFree();
        }
        return failed.grounds.retryable() && attemptCounts.retries() < failed.maxRetries
                ? attemptCounts.retried()
                : null;
    }

    /** Whoever is at fault, {@code maxRetries} bounds what a task can be billed for. */
    static Blame blameOf(ProviderFailure.Grounds grounds) {
        return grounds.exposure() == Exposure.MAYBE_BILLED ? Blame.TASK : grounds.blame();
    }
}
