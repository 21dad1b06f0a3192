package dev.sluice.pipeline.steps;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.util.Map;

/** The input of a {@code pipeline} task. Its steps stay text, by which their compiled plan is found. */
final class PipelineInput {
    static final String STEPS = "input.steps";

    /** A cell's 19.90 reaches the prompt as it was written. */
    private static final ObjectReader EXACT = Json.MAPPER
            .reader()
            .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);

    private String steps = "null";
    private JsonNode row = Json.MAPPER.createObjectNode();

    PipelineInput(byte[] input) {
        JsonFields.readObject(input, 0, input.length, "input", (field, json) -> {
            if (field.equals("steps") && json.hasToken(JsonToken.START_ARRAY)) {
                int from = (int) json.currentTokenLocation().getByteOffset();
                int length = (int) json.skipChildren().currentLocation().getByteOffset() - from;
                if (length > Plan.MAX_BYTES) {
                    throw ApiError.badField(STEPS, "is larger than " + Plan.MAX_BYTES + " bytes");
                }
                steps = new String(input, from, length, UTF_8);
            } else if (field.equals("row") && json.hasToken(JsonToken.START_OBJECT)) {
                try {
                    row = EXACT.readTree(json);
                } catch (NumberFormatException e) {
                    throw ApiError.badField("input.row", "has a number that is out of range");
                }
            } else if (field.equals("row") && !json.hasToken(JsonToken.VALUE_NULL)) {
                throw ApiError.badField("input.row", "must be an object");
            } else if (!field.equals("steps") && !field.equals("row")) {
                throw ApiError.badField("input." + field, "is unknown: a pipeline takes steps and row");
            }
        });
    }

    String steps() {
        return steps;
    }

    JsonNode row() {
        return row;
    }

    void checkAgainst(Plan plan) {
        plan.check(
                row.propertyStream().map(Map.Entry::getKey).toList(),
                column -> row.path(column).isContainerNode() || row.path(column).isNull());
    }
}
