package dev.sluice.support.schema;

import static dev.sluice.support.schema.Subschemas.words;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** What Sluice asks of a caller's schema beyond the standard, whose validators expect to be able to trust one. */
final class SchemaRules {
    private static final int MAX_DEPTH = 64;
    private static final int MAX_REFERENCES = 300;
    private static final int MAX_REGEX_SIZE = 30_000;

    private static final Set<String> PLAIN = words("$ref type enum const required dependentRequired minProperties"
            + " maxProperties minItems maxItems uniqueItems minContains maxContains minLength maxLength pattern format"
            + " minimum maximum exclusiveMinimum exclusiveMaximum multipleOf title description default examples");

    /** What schema generators add, and what says nothing about a model's answer. */
    private static final Set<String> DROPPED = words("$schema $id id $anchor $comment deprecated readOnly writeOnly"
            + " contentEncoding contentMediaType contentSchema example nullable discriminator propertyOrdering"
            + " enumNames markdownDescription");

    /** Keywords that apply a schema to the same value, so that a loop through them would never end. */
    private static final Set<String> IN_PLACE =
            words("allOf anyOf oneOf not if then else dependentSchemas dependencies");

    private final ObjectNode root;
    private final IdentityHashMap<JsonNode, String> paths = new IdentityHashMap<>();
    private final IdentityHashMap<JsonNode, Boolean> loopFree = new IdentityHashMap<>();
    private final List<JsonNode> references = new ArrayList<>();
    private int regexSize;

    private SchemaRules(ObjectNode root) {
        this.root = root;
    }

    /** Checks the schema, and takes out of it what has no bearing on a value. */
    static void enforce(ObjectNode schema, String field) {
        checkDepth(schema, field, 0);
        var rules = new SchemaRules(schema);
        Subschemas.walk(schema, field, rules::checkKeywords);
        if (rules.references.size() > MAX_REFERENCES) {
            throw ApiError.badField(field, "has more than " + MAX_REFERENCES + " uses of $ref");
        }
        rules.references.forEach(rules::checkTarget);
        rules.references.forEach(rules::checkForLoop);
    }

    private static void checkDepth(JsonNode node, String field, int depth) {
        if (depth > MAX_DEPTH) {
            throw ApiError.badField(field, "is nested more than " + MAX_DEPTH + " levels deep");
        }
        node.forEach(child -> checkDepth(child, field, depth + 1));
    }

    private void checkKeywords(String path, JsonNode schema) {
        if (schema.isBoolean()) {
            paths.put(schema, path);
        }
        if (!(schema instanceof ObjectNode object)) {
            return;
        }
        paths.put(schema, path);
        if (object.path("nullable").booleanValue() && object.path("type").isTextual()) {
            String type = object.path("type").asText();
            object.putArray("type").add(type).add("null");
            if (object.path("enum") instanceof ArrayNode values) {
                values.addNull();
            }
        }
        object.properties()
                .removeIf(member ->
                        DROPPED.contains(member.getKey()) || member.getKey().startsWith("x-"));
        object.fieldNames().forEachRemaining(keyword -> {
            // The standard ignores these, and would let any answer pass under a misspelt "required".
            if (!PLAIN.contains(keyword)
                    && !Subschemas.DIRECT.contains(keyword)
                    && !Subschemas.NAMED.contains(keyword)) {
                throw ApiError.badField(
                        path + "." + keyword,
                        "is not a JSON Schema keyword that Sluice knows; an answer's fields go under \"properties\"");
            }
        });
        if (object.has("$ref")) {
            references.add(object);
        }
        if (object.path("enum").isArray() && object.path("enum").isEmpty()) {
            throw ApiError.badField(path + ".enum", "is empty, so no answer could fit");
        }
        if (object.has("pattern")) {
            checkRegex(path + ".pattern", object.path("pattern").asText());
        }
        object.path("patternProperties")
                .fieldNames()
                .forEachRemaining(regex -> checkRegex(path + ".patternProperties." + regex, regex));
    }

    private void checkRegex(String path, String regex) {
        try {
            regexSize += new LinearRegex(regex).size();
        } catch (IllegalArgumentException e) {
            throw ApiError.badField(path, String.valueOf(e.getMessage()));
        }
        if (regexSize > MAX_REGEX_SIZE) {
            throw ApiError.badField(path, "makes the schema's patterns too large together");
        }
    }

    private void checkTarget(JsonNode reference) {
        if (!paths.containsKey(Subschemas.target(root, reference))) {
            throw ApiError.badField(
                    paths.get(reference) + ".$ref",
                    "must point at a schema within this one, as \"#/$defs/name\" does, and " + reference.path("$ref")
                            + " does not");
        }
    }

    private void checkForLoop(JsonNode schema) {
        Boolean known = loopFree.putIfAbsent(schema, false);
        if (known == null) {
            if (schema.has("$ref")) {
                checkForLoop(Subschemas.target(root, schema));
            }
            for (String keyword : IN_PLACE) {
                if (schema.has(keyword)) {
                    Subschemas.under(keyword, schema.path(keyword), (rest, child) -> checkForLoop(child));
                }
            }
            loopFree.put(schema, true);
        } else if (!known) {
            throw ApiError.badField(
                    String.valueOf(paths.get(schema)), "leads back to itself by $ref, with no field or item between");
        }
    }
}
