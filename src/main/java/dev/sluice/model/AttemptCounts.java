package dev.sluice.model;

/**
 * What a task has spent.
 *
 * @param attempts requests sent, in all
 * @param retries failures of the current step that count against {@code maxRetries}
 * @param freeRetries failures of the current step that were not the task's fault
 */
public record AttemptCounts(int attempts, int retries, int freeRetries, Usage usage) {
    public static final AttemptCounts NONE = new AttemptCounts(0, 0, 0, Usage.NONE);

    public AttemptCounts sent() {
        return new AttemptCounts(attempts + 1, retries, freeRetries, usage);
    }

    public AttemptCounts used(Usage more) {
        return new AttemptCounts(attempts, retries, freeRetries, usage.plus(more));
    }

    public AttemptCounts retried() {
        return new AttemptCounts(attempts, retries + 1, freeRetries, usage);
    }

    public AttemptCounts retriedFree() {
        return new AttemptCounts(attempts, retries, freeRetries + 1, usage);
    }

    public AttemptCounts withFreshRetries() {
        return new AttemptCounts(attempts, 0, 0, usage);
    }
}
