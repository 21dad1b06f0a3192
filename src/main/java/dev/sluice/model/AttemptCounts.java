package dev.sluice.model;

import org.jspecify.annotations.Nullable;
/**
 * What a task has spent.
 *
 * @param attempts requests sent, in all
 * @param retries failures of the current step that count against {@code maxRetries}
 * @param freeRetries failures of the current step that were not the task's fault
 * @param provider where its latest request went, or null before the first
 */
public record AttemptCounts(int attempts, int retries, int freeRetries, Usage usage, @Nullable String provider) {
    public static final AttemptCounts NONE = new AttemptCounts(0, 0, 0, Usage.NONE, null);

    public AttemptCounts sent(String to) {
        return new AttemptCounts(attempts + 1, retries, freeRetries, usage, to);
    }

    public AttemptCounts used(Usage more) {
        return new AttemptCounts(attempts, retries, freeRetries, usage.plus(more), provider);
    }

    public AttemptCounts retried() {
        return new AttemptCounts(attempts, retries + 1, freeRetries, usage, provider);
    }

    public AttemptCounts retriedFree() {
        return new AttemptCounts(attempts, retries, freeRetries + 1, usage, provider);
    }

    public AttemptCounts withFreshRetries() {
        return new AttemptCounts(attempts, 0, 0, usage, provider);
    }
}
