package dev.sluice.model;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.Scheduler;
import dev.sluice.support.StoredNames;
import dev.sluice.support.json.Json;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Why work is held back.
 *
 * @param until when it is next worth asking, in epoch milliseconds, or {@link #INDEFINITELY} if only an event ends it
 * @param detail the reason in plain words
 */
public record Waiting(Reason reason, long until, String detail) {
    public static final long INDEFINITELY = Scheduler.NEVER;

    /** The form in which it travels between replicas. */
    public JsonNode toTree() {
        return Json.MAPPER.createArrayNode().add(reason.name()).add(until).add(detail);
    }

    public static Waiting fromTree(JsonNode tree) {
        return new Waiting(
                StoredNames.read(Reason.values(), tree.path(0)).orElse(Reason.HANDOVER),
                tree.path(1).asLong(),
                tree.path(2).asText());
    }

    /** The one that needs attention more, or the first if they are alike. */
    public static @Nullable Waiting graver(@Nullable Waiting first, @Nullable Waiting second) {
        return first == null || (second != null && second.reason.compareTo(first.reason) < 0) ? second : first;
    }

    /** From the most to the least in need of someone's attention. */
    public enum Reason {
        BAD_KEY,
        NO_CREDIT,
        UNKNOWN_MODEL,
        REJECTED,
        STORE_UNAVAILABLE,
        HANDOVER,
        OUTAGE,
        TOKEN_BUDGET,
        PAUSED,
        RATE_LIMIT,
        PROVIDER_CONCURRENCY,
        INTERVAL,
        CONCURRENCY,
        CAPACITY,
        RETRY,
        NOT_BEFORE;

        /** Whether nobody can say when it ends. */
        public boolean needsAttention() {
            return compareTo(PAUSED) <= 0;
        }

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
