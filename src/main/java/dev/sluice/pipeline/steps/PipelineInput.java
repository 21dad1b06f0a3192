package dev.sluice.pipeline.steps;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.util.Map;

/** The input of a {@code pipeline} task. Its steps stay text, by which their compiled plan is found. */
final class PipelineInput {
    static final String STEPS = "input.steps";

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
                row = ExactJson.read(json, "input.row");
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
