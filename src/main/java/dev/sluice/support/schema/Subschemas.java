package dev.sluice.support.schema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.function.BiConsumer;

/** Where a JSON Schema holds further schemas. */
public final class Subschemas {
    /** Keywords whose value is a schema or an array of them. */
    static final Set<String> DIRECT = words("allOf anyOf oneOf not if then else items prefixItems additionalItems"
            + " contains unevaluatedItems additionalProperties propertyNames unevaluatedProperties");

    /** Keywords whose value is an object of schemas. */
    static final Set<String> NAMED =
            words("properties patternProperties dependentSchemas dependencies $defs definitions");

    private Subschemas() {}

    public static Set<String> words(String spaced) {
        return Set.of(spaced.split(" "));
    }

    /** The schemas directly under a keyword, each with the rest of its path, such as {@code [0]} or {@code .name}. */
    static void under(String keyword, JsonNode value, BiConsumer<String, JsonNode> action) {
        if (NAMED.contains(keyword)) {
            value.properties().forEach(member -> action.accept("." + member.getKey(), member.getValue()));
        } else if (DIRECT.contains(keyword) && value.isArray()) {
            for (int i = 0; i < value.size(); i++) {
                action.accept("[" + i + "]", value.get(i));
            }
        } else if (DIRECT.contains(keyword)) {
            action.accept("", value);
        }
    }

    /** Visits a schema and all below it, without following references. */
    public static void walk(JsonNode schema, String path, BiConsumer<String, JsonNode> action) {
        action.accept(path, schema);
        for (var member : schema.properties()) {
            String keyword = member.getKey();
            under(keyword, member.getValue(), (rest, child) -> walk(child, path + "." + keyword + rest, action));
        }
    }

    /** What the schema's {@code $ref} points at in {@code root}, or a missing node. */
    public static JsonNode target(JsonNode root, JsonNode schema) {
        String ref = schema.path("$ref").asText();
        try {
            return ref.startsWith("#")
                    ? root.at(URLDecoder.decode(ref.substring(1).replace("+", "%2B"), StandardCharsets.UTF_8))
                    : MissingNode.getInstance();
        } catch (IllegalArgumentException notAPointer) {
            return MissingNode.getInstance();
        }
    }
}
