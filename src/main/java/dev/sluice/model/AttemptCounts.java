package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/**
 * What a task has spent.
 *
 * @param attempts requests sent, in all
 * @param retries failures of the current step that count against {@code maxRetries}
 * @param freeRetries failures of the current step that were not the task's fault
 * @param provider where its latest request went, or null before the first
 * @param leastCap the least output that a budget must pay for, since a smaller cap has been tried in vain
 */
public record AttemptCounts(
        int attempts,
        int retries,
        int freeRetries,
        Usage usage,
        @Nullable String provider,
        int leastCap) {
    public static final AttemptCounts NONE = new AttemptCounts(0, 0, 0, Usage.NONE, null, 0);

    public AttemptCounts sent(String to) {
        return new AttemptCounts(attempts + 1, retries, freeRetries, usage, to, leastCap);
    }

    /** Its latest request was kept from the ledger. */
    public AttemptCounts unsent() {
        return new AttemptCounts(attempts - 1, retries, freeRetries, usage, provider, leastCap);
    }

    public AttemptCounts needing(int cap) {
        return new AttemptCounts(attempts, retries, freeRetries, usage, provider, Math.max(leastCap, cap));
    }

    public AttemptCounts used(Usage more) {
        return new AttemptCounts(attempts, retries, freeRetries, usage.plus(more), provider, leastCap);
    }

    public AttemptCounts retried() {
        return new AttemptCounts(attempts, retries + 1, freeRetries, usage, provider, leastCap);
    }

    public AttemptCounts retriedFree() {
        return new AttemptCounts(attempts, retries, freeRetries + 1, usage, provider, leastCap);
    }

    public AttemptCounts withFreshRetries() {
        return new AttemptCounts(attempts, 0, 0, usage, provider, leastCap);
    }
}
