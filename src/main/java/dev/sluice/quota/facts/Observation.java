package dev.sluice.quota.facts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Usage;
import dev.sluice.support.json.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the end of one request says about the provider.
 *
 * @param retryAfterMs when the provider said to return, or {@link #NO_HINT}
 * @param words what the provider said of a failure, or the empty string
 */
public record Observation(
        Kind kind,
        List<Meter> meters,
        long retryAfterMs,
        @Nullable Usage usage,
        String words) {
    public static final long NO_HINT = -1;

    /** How a request ended. */
    public enum Kind {
        ANSWERED,
        RATE_LIMITED,
        /** A 5xx or 408, no connection, a time-out or a malformed answer. */
        UNAVAILABLE,
        BAD_KEY,
        NO_CREDIT,
        UNKNOWN_MODEL,
        FORBIDDEN,
        /** The provider will never take this request as it is. */
        REJECTED,
        /** A 4xx in no known form, which may be the request's fault or the account's. */
        UNEXPLAINED,
        /** The flex tier has no capacity now, which says nothing of the model's quota. */
        NO_FLEX_CAPACITY,
        /** Its vectors are not as wide as those of the other providers of the model. */
        OTHER_VECTORS,
        /** Sluice gave the request up, which says nothing of the provider. */
        ABANDONED;

        /** Whether the same request could succeed another time. */
        public boolean retryable() {
            return this == RATE_LIMITED || this == NO_FLEX_CAPACITY || this == UNAVAILABLE || this == OTHER_VECTORS;
        }

        /** Whether it could succeed at another provider of the model. */
        public boolean blamesMember() {
            return retryable() || this == BAD_KEY || this == NO_CREDIT || this == UNKNOWN_MODEL || this == FORBIDDEN;
        }
    }

    public Observation(Kind kind, List<Meter> meters, long retryAfterMs, @Nullable Usage usage) {
        this(kind, meters, retryAfterMs, usage, "");
    }

    public Observation saying(@Nullable String message) {
        return message == null ? this : new Observation(kind, meters, retryAfterMs, usage, message);
    }

    public static Observation of(Kind kind) {
        return new Observation(kind, List.of(), NO_HINT, null);
    }

    /** The form in which a live call's travels between replicas, without the words. */
    public JsonNode toTree() {
        ObjectNode tree =
                Json.MAPPER.createObjectNode().put("kind", kind.name()).put("retryAfterMs", retryAfterMs);
        if (usage != null) {
            tree.put("inputTokens", usage.inputTokens()).put("outputTokens", usage.outputTokens());
        }
        ArrayNode rows = tree.putArray("meters");
        for (Meter meter : meters) {
            rows.addArray()
                    .add(meter.name())
                    .add(meter.unit().name())
                    .add(meter.limit())
                    .add(meter.remaining())
                    .add(meter.resetMs())
                    .add(meter.windowMs());
        }
        return tree;
    }

    public static Observation fromTree(JsonNode tree) {
        List<Meter> meters = new ArrayList<>();
        for (JsonNode meter : tree.path("meters")) {
            meters.add(new Meter(
                    meter.path(0).asText(),
                    Meter.Unit.valueOf(meter.path(1).asText()),
                    meter.path(2).asLong(),
                    meter.path(3).asLong(),
                    meter.path(4).asLong(),
                    meter.path(5).asLong()));
        }
        Usage usage = tree.has("inputTokens")
                ? new Usage(
                        tree.path("inputTokens").asLong(),
                        tree.path("outputTokens").asLong())
                : null;
        return new Observation(
                Kind.valueOf(tree.path("kind").asText()),
                meters,
                tree.path("retryAfterMs").asLong(),
                usage);
    }
}
