package dev.sluice.batch;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Names;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the body of {@code POST /v1/batches}. */
public final class BatchSpecParser {
    /** The one window that the SDKs offer. Since nobody chooses it, it starts afresh with every answer. */
    static final String USUAL_WINDOW = "24h";

    private static final Pattern WINDOW = Pattern.compile("([1-9]\\d{0,5})([smhd])");
    private static final long LONGEST_KEPT_SECONDS = Duration.ofDays(30).toSeconds();

    private BatchSpecParser() {}

    public static StoredBatch.Spec parse(byte[] body, String keyName, @Nullable String traceparent) {
        ObjectNode spec = Json.MAPPER.createObjectNode();
        JsonFields.readObject(body, 0, body.length, "The body", (field, json) -> {
            switch (field) {
                case "input_file_id", "endpoint", "model", "completion_window", "metadata", "output_expires_after" ->
                    spec.set(field, Json.subtree(json));
                default -> throw JsonFields.unknown(field, "a batch");
            }
        });
        JsonNode expiry = spec.path("output_expires_after");
        if (isGiven(expiry) && !expiry.isObject()) {
            throw ApiError.badField("output_expires_after", "must be an object with anchor and seconds");
        }
        return new StoredBatch.Spec(
                typeOf(required(spec, "endpoint")),
                isGiven(spec.path("model")) ? Names.check("model", required(spec, "model")) : null,
                Tenant.of(keyName).stored(Names.check("input_file_id", required(spec, "input_file_id"))),
                required(spec, "completion_window"),
                metadata(spec.path("metadata")),
                keyName,
                keepMs(
                        "output_expires_after",
                        expiry.path("anchor").asText(null),
                        expiry.path("seconds").asText(null)),
                traceparent);
    }

    public static long windowMs(String window) {
        Matcher parts = WINDOW.matcher(window);
        if (!parts.matches()) {
            throw ApiError.badField("completion_window", "must be 24h, or a time such as 90m or 7d");
        }
        TimeUnit unit = switch (parts.group(2)) {
            case "s" -> TimeUnit.SECONDS;
            case "m" -> TimeUnit.MINUTES;
            case "h" -> TimeUnit.HOURS;
            default -> TimeUnit.DAYS;
        };
        return unit.toMillis(Long.parseLong(parts.group(1)));
    }

    /** How long a file is to be kept, or 0 for good. */
    public static long keepMs(String field, @Nullable String anchor, @Nullable String seconds) {
        if (anchor == null && seconds == null) {
            return 0;
        }
        if (!"created_at".equals(anchor)) {
            throw ApiError.badField(field + ".anchor", "must be created_at");
        }
        return 1000 * WholeNumbers.parse(field + ".seconds", String.valueOf(seconds), 1, LONGEST_KEPT_SECONDS, 0);
    }

    private static TaskType typeOf(String url) {
        TaskType type = TaskType.atUrl(url);
        if (type == null) {
            throw ApiError.badField("endpoint", "must be " + TaskType.URLS).coded("invalid_value");
        }
        return type;
    }

    private static String required(JsonNode spec, String field) {
        if (!spec.path(field).isTextual()) {
            throw ApiError.badField(field, "is required, as a string");
        }
        return spec.path(field).asText();
    }

    private static byte[] metadata(JsonNode metadata) {
        if (!isGiven(metadata)) {
            return Json.write(JsonGenerator::writeNull);
        }
        boolean valid = metadata.isObject()
                && metadata.size() <= 16
                && metadata.properties().stream()
                        .allMatch(pair -> pair.getKey().length() <= 64
                                && pair.getValue().isTextual()
                                && pair.getValue().asText().length() <= 512);
        if (!valid) {
            throw ApiError.badField(
                    "metadata", "must be up to 16 strings of up to 512 characters, under keys of up to 64");
        }
        tierIn(metadata);
        return Json.bytes(metadata);
    }

    /** The tier that a batch's metadata asks for, or null. */
    static @Nullable Tier tierIn(JsonNode metadata) {
        JsonNode tier = metadata.path("sluice_tier");
        return tier.isMissingNode() ? null : Tier.named("metadata.sluice_tier", tier.asText());
    }

    private static boolean isGiven(JsonNode value) {
        return !value.isMissingNode() && !value.isNull();
    }
}
