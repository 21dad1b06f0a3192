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

    /** A provider's own words may quote anyone's request, so only the operators' tenant, or no tenant, gets them. */
    public Waiting shownTo(@Nullable Tenant tenant) {
        if (tenant == null || tenant.isDefault()) {
            return this;
        }
        return new Waiting(
                reason,
                until,
                switch (reason) {
                    case BAD_KEY -> "the provider does not accept Sluice's key; an operator must put that right";
                    case NO_CREDIT -> "the provider's account is out of credit; an operator must put that right";
                    case UNKNOWN_MODEL -> "the provider does not know this model";
                    case REJECTED -> "the provider rejects even a minimal request to this model";
                    case OUTAGE -> "the provider is failing";
                    case RATE_LIMIT -> "the model's quota is used up for now";
                    case PROVIDER_CONCURRENCY -> "the provider has as many requests as it takes at once";
                    case PROVIDER_BATCH -> "waiting for the provider's Batch API, which may take a day";
                    default -> detail;
                });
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
        NO_PRICE,
        BUDGET,
        TOKEN_BUDGET,
        PAUSED,
        RATE_LIMIT,
        PROVIDER_CONCURRENCY,
        INTERVAL,
        CONCURRENCY,
        CAPACITY,
        PROVIDER_BATCH,
        RETRY,
        NOT_BEFORE;

        /** Whether nobody can say when it ends. */
        public boolean needsAttention() {
            return compareTo(PAUSED) <= 0;
        }

        public boolean isBudget() {
            return this == NO_PRICE || this == BUDGET || this == TOKEN_BUDGET;
        }

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
