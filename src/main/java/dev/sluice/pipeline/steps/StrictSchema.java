package dev.sluice.pipeline.steps;

import static dev.sluice.support.schema.Subschemas.words;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a schema for OpenAI's strict mode, where that loses nothing the schema describes: each value gets a type,
 * objects are closed, and an optional field becomes one that may be null.
 */
final class StrictSchema {
    private static final int MAX_PROPERTIES = 5000;
    private static final int MAX_NESTING = 10;
    private static final int MAX_ENUM_VALUES = 1000;
    private static final int MAX_CHARACTERS = 120_000;
    private static final int LARGE_ENUM = 250;
    private static final int MAX_CHARACTERS_IN_LARGE_ENUM = 15_000;

    private static final Set<String> KEPT = words("type title description pattern minimum maximum exclusiveMinimum"
            + " exclusiveMaximum multipleOf minItems maxItems");
    private static final Set<String> FORMATS = words("date time date-time duration email hostname ipv4 ipv6 uuid");
    private static final Pattern DEFINITION = Pattern.compile("#(/(\\$defs|definitions)/[\\w.-]+)?");

    private boolean possible = true;
    private int properties;
    private int enumValues;
    private int characters;

    private StrictSchema() {}

    /** Null if strict mode cannot express the schema, which is an object's. */
    static @Nullable ObjectNode of(ObjectNode schema) {
        var rewrite = new StrictSchema();
        ObjectNode strict = rewrite.rewrite(schema, 0);
        boolean fits = rewrite.properties <= MAX_PROPERTIES
                && rewrite.enumValues <= MAX_ENUM_VALUES
                && rewrite.characters <= MAX_CHARACTERS;
        return rewrite.possible && fits ? strict : null;
    }

    private ObjectNode rewrite(JsonNode schema, int depth) {
        ObjectNode strict = Json.MAPPER.createObjectNode();
        for (var member : schema.properties()) {
            String keyword = member.getKey();
            JsonNode value = member.getValue();
            switch (keyword) {
                case "default", "examples", "required" -> {}
                case "additionalProperties" -> require(value.isBoolean() && !value.booleanValue());
                case "properties" -> rewriteFields(schema, strict, depth + 1);
                case "items" -> strict.set(keyword, rewrite(value, depth + 1));
                case "enum" -> strict.set(keyword, value);
                case "const" -> strict.putArray("enum").add(value);
                case "format" -> {
                    require(FORMATS.contains(value.asText()));
                    strict.set(keyword, value);
                }
                case "anyOf", "oneOf" -> {
                    require(!strict.has("anyOf") && !schema.has("type") && !schema.has("properties"));
                    ArrayNode choices = strict.putArray("anyOf");
                    value.forEach(choice -> choices.add(rewrite(choice, depth)));
                }
                case "$defs", "definitions" -> {
                    require(depth == 0);
                    ObjectNode definitions = strict.putObject(keyword);
                    value.properties().forEach(each -> {
                        characters += each.getKey().length();
                        definitions.set(each.getKey(), rewrite(each.getValue(), 1));
                    });
                }
                case "$ref" -> {
                    require(DEFINITION.matcher(value.asText()).matches());
                    strict.set(keyword, value);
                }
                default -> {
                    // The exclusive bounds of draft 4 are flags.
                    require(KEPT.contains(keyword) && !value.isBoolean());
                    strict.set(keyword, value);
                }
            }
        }
        return strict.has("$ref") ? reference(strict) : typed(strict, depth);
    }

    private void rewriteFields(JsonNode schema, ObjectNode strict, int depth) {
        var required = new LinkedHashSet<String>();
        schema.path("required").forEach(name -> required.add(name.asText()));
        ObjectNode fields = strict.putObject("properties");
        ArrayNode names = strict.putArray("required");
        strict.put("additionalProperties", false);
        for (var field : schema.path("properties").properties()) {
            ObjectNode rewritten = rewrite(field.getValue(), depth);
            fields.set(field.getKey(), required.remove(field.getKey()) ? rewritten : orNull(rewritten));
            names.add(field.getKey());
            properties++;
            characters += field.getKey().length();
        }
        require(required.isEmpty());
    }

    private static ObjectNode orNull(ObjectNode schema) {
        if (typesOf(schema).contains("null")
                || schema.path("anyOf")
                        .valueStream()
                        .anyMatch(each -> typesOf(each).contains("null"))) {
            return schema;
        }
        ObjectNode either = Json.MAPPER.createObjectNode();
        either.putArray("anyOf").add(schema).addObject().put("type", "null");
        return either;
    }

    /** Strict mode allows nothing beside a reference, so its description moves to a choice of one. */
    private ObjectNode reference(ObjectNode strict) {
        strict.remove("title");
        JsonNode description = strict.remove("description");
        require(strict.size() == 1);
        if (description == null) {
            return strict;
        }
        ObjectNode described = Json.MAPPER.createObjectNode().set("description", description);
        described.putArray("anyOf").add(strict);
        return described;
    }

    private ObjectNode typed(ObjectNode strict, int depth) {
        Set<String> inferred = typesOfValues(strict.path("enum"));
        if (strict.has("properties") || strict.has("items")) {
            inferred.add(strict.has("properties") ? "object" : "array");
        }
        if (!strict.has("type") && !inferred.isEmpty()) {
            ArrayNode several = Json.MAPPER.createArrayNode();
            inferred.forEach(several::add);
            strict.set("type", several.size() == 1 ? several.get(0) : several);
        }
        List<String> types = typesOf(strict);
        require(!types.isEmpty() || strict.has("anyOf"));
        require(!types.contains("object") || !strict.path("properties").isEmpty());
        require(!types.contains("array") || strict.has("items"));
        require(depth <= MAX_NESTING);
        return strict;
    }

    private Set<String> typesOfValues(JsonNode values) {
        var types = new LinkedHashSet<String>();
        int length = 0;
        for (JsonNode value : values) {
            String text = value.asText();
            require(value.isValueNode() && text.chars().noneMatch(c -> c == '"' || c < ' '));
            types.add(value.isTextual() ? "string" : value.isNumber() ? "number" : value.isNull() ? "null" : "boolean");
            length += text.length();
        }
        require(values.size() <= LARGE_ENUM || length <= MAX_CHARACTERS_IN_LARGE_ENUM);
        enumValues += values.size();
        characters += length;
        return types;
    }

    private static List<String> typesOf(JsonNode schema) {
        JsonNode type = schema.path("type");
        return type.isTextual()
                ? List.of(type.asText())
                : type.valueStream().map(JsonNode::asText).toList();
    }

    private void require(boolean condition) {
        possible &= condition;
    }
}
