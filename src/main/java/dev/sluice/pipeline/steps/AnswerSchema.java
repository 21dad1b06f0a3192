package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.model.chat.request.json.JsonRawSchema;
import dev.langchain4j.model.chat.request.json.JsonSchema;
import dev.sluice.pipeline.steps.template.Outline;
import dev.sluice.pipeline.structured.Shape;
import dev.sluice.support.json.Json;
import dev.sluice.support.schema.CheckedSchema;
import dev.sluice.support.schema.Subschemas;
import java.util.List;

/** A step's {@code schema}: the form of it that providers take, and the check of an answer against the original. */
public final class AnswerSchema {
    /** Providers take only an object at the root, so any other value is asked for as this field of one. */
    private static final String WRAPPER = "value";

    private final CheckedSchema own;
    private final boolean wrapped;
    private final ObjectNode sent;
    private final boolean strict;
    private final JsonSchema asked;
    private final String instruction;

    AnswerSchema(JsonNode given, String field) {
        own = CheckedSchema.of(given, field);
        ObjectNode root = own.tree().deepCopy();
        if (!root.has("type") && root.has("properties")) {
            root.put("type", "object");
        }
        wrapped = !root.path("type").asText().equals("object")
                || List.of("anyOf", "oneOf", "allOf", "not", "enum", "$ref").stream()
                        .anyMatch(root::has);
        ObjectNode loose = wrapped ? wrap(root) : root;
        ObjectNode rewritten = StrictSchema.of(loose);
        strict = rewritten != null;
        sent = rewritten != null ? rewritten : loose;
        asked = JsonSchema.builder()
                .name("answer")
                .rootElement(JsonRawSchema.from(sent.toString()))
                .build();
        instruction = "Answer with only a JSON object that fits this JSON Schema:\n" + loose;
    }

    private static ObjectNode wrap(ObjectNode root) {
        Subschemas.walk(root, "", (path, schema) -> {
            String ref = schema.path("$ref").asText();
            if (!ref.isEmpty() && !ref.startsWith("#/$defs/") && !ref.startsWith("#/definitions/")) {
                ((ObjectNode) schema).put("$ref", "#/properties/" + WRAPPER + ref.substring(1));
            }
        });
        ObjectNode wrapper = Json.MAPPER.createObjectNode().put("type", "object");
        wrapper.putObject("properties").set(WRAPPER, root);
        wrapper.putArray("required").add(WRAPPER);
        for (String definitions : List.of("$defs", "definitions")) {
            if (root.has(definitions)) {
                wrapper.set(definitions, root.remove(definitions));
            }
        }
        return wrapper;
    }

    Outline outline() {
        return Outline.of(own.tree());
    }

    /** What goes to the provider. */
    JsonNode sent() {
        return sent;
    }

    JsonSchema asked() {
        return asked;
    }

    /** The schema in words, for the system message. */
    String instruction() {
        return instruction;
    }

    /** Whether OpenAI's strict mode takes {@link #sent}. */
    boolean strict() {
        return strict;
    }

    /** The step's output, from the JSON that the model wrote. Throws if it does not fit the step's own schema. */
    JsonNode read(JsonNode answer) {
        JsonNode value = wrapped && answer.size() == 1 && answer.has(WRAPPER) ? answer.path(WRAPPER) : answer;
        if (!wrapped && !value.isObject()) {
            throw Shape.violation("it must be an object");
        }
        String complaint = own.complaint(value);
        if (complaint == null) {
            return value;
        }
        // Strict mode has no optional fields: a model leaves one out by writing null.
        JsonNode trimmed = own.withoutRefusedNulls(value);
        if (own.complaint(trimmed) == null) {
            return trimmed;
        }
        throw Shape.violation(complaint);
    }
}
