package dev.sluice.task;

import java.util.Locale;

/**
 * Why work is held back.
 *
 * @param until when it is next worth asking, in epoch milliseconds, or {@link #INDEFINITELY} if only an event ends it
 * @param detail the reason in plain words
 */
public record Waiting(Reason reason, long until, String detail) {
    public static final long INDEFINITELY = Long.MAX_VALUE;

    /** From the most to the least in need of someone's attention. */
    public enum Reason {
        BAD_KEY,
        NO_CREDIT,
        UNKNOWN_MODEL,
        STORE_UNAVAILABLE,
        OUTAGE,
        TOKEN_BUDGET,
        PAUSED,
        CANCELLING,
        RATE_LIMIT,
        PROVIDER_CONCURRENCY,
        INTERVAL,
        CONCURRENCY,
        CAPACITY,
        RETRY,
        NOT_BEFORE;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
