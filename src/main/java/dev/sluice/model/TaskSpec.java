package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/**
 * What the caller asked for, without the input. Times are epoch milliseconds, and 0 means none.
 *
 * @param group empty for none
 * @param keyName the name of the API key that submitted the task, empty for none
 * @param traceparent the span that the task's own spans descend from, in W3C's form, if it is traced
 */
public record TaskSpec(
        String id,
        TaskType type,
        @Nullable String title,
        String queue,
        String group,
        int priority,
        int maxRetries,
        long timeoutMs,
        long notBefore,
        long deadline,
        @Nullable String callbackUrl,
        String keyName,
        int inputBytes,
        @Nullable String traceparent,
        TierChoice tier) {
    public static final int DEFAULT_MAX_RETRIES = 3;
    public static final long DEFAULT_TIMEOUT_MS = 600_000;
    private static final long FLEX_TIMEOUT_MS = 900_000;

    /** On the standard tier. */
    public TaskSpec(
            String id,
            TaskType type,
            @Nullable String title,
            String queue,
            String group,
            int priority,
            int maxRetries,
            long timeoutMs,
            long notBefore,
            long deadline,
            @Nullable String callbackUrl,
            String keyName,
            int inputBytes,
            @Nullable String traceparent) {
        this(
                id,
                type,
                title,
                queue,
                group,
                priority,
                maxRetries,
                timeoutMs,
                notBefore,
                deadline,
                callbackUrl,
                keyName,
                inputBytes,
                traceparent,
                TierChoice.STANDARD);
    }

    public static long defaultTimeoutMs(Tier tier) {
        return tier == Tier.FLEX ? FLEX_TIMEOUT_MS : DEFAULT_TIMEOUT_MS;
    }

    /** Its id, its group and its key's name are stored names of this tenant. */
    public Tenant tenant() {
        return Tenant.of(id);
    }

    public String shownTitle() {
        return title == null ? Tenant.shown(id) : title;
    }
}
