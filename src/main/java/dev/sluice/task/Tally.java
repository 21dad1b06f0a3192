package dev.sluice.task;

/**
 * What a task has spent.
 *
 * @param attempts requests sent, in all
 * @param retries failures of the current step that count against {@code maxRetries}
 * @param freeRetries failures of the current step that were not the task's fault
 */
public record Tally(int attempts, int retries, int freeRetries, Usage usage) {
    public static final Tally NONE = new Tally(0, 0, 0, Usage.NONE);

    public Tally sent() {
        return new Tally(attempts + 1, retries, freeRetries, usage);
    }

    public Tally used(Usage more) {
        return new Tally(attempts, retries, freeRetries, usage.plus(more));
    }

    public Tally retried() {
        return new Tally(attempts, retries + 1, freeRetries, usage);
    }

    public Tally retriedFree() {
        return new Tally(attempts, retries, freeRetries + 1, usage);
    }

    public Tally withFreshRetries() {
        return new Tally(attempts, 0, 0, usage);
    }
}
