package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.provider.ProviderFailure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The JSON that a chat request asks for.
 *
 * @param schema kept to the keywords that every provider's strict mode knows
 * @param reader checks an answer, whatever the provider promised, and throws a {@link ProviderFailure} if it is wrong
 */
record Shape<T>(String name, Map<String, Object> schema, Function<JsonNode, T> reader) {
    static final Map<String, Object> STRING = Map.of("type", "string");
    static final Map<String, Object> NUMBER = Map.of("type", "number");

    record Field(String name, Map<String, Object> schema) {}

    <R> Shape<R> map(Function<T, R> then) {
        return new Shape<>(name, schema, reader.andThen(then));
    }

    /** Models write fields in the schema's order. */
    static Map<String, Object> object(Field... fields) {
        var properties = new LinkedHashMap<String, Object>();
        for (Field field : fields) {
            properties.put(field.name(), field.schema());
        }
        Map<String, Object> schema = typed("object", "properties", properties);
        schema.put("required", List.copyOf(properties.keySet()));
        schema.put("additionalProperties", false);
        return schema;
    }

    static Map<String, Object> arrayOf(Map<String, Object> items) {
        return typed("array", "items", items);
    }

    static Map<String, Object> oneOf(List<String> values) {
        return typed("string", "enum", values);
    }

    private static Map<String, Object> typed(String type, String keyword, Object value) {
        var schema = new LinkedHashMap<String, Object>();
        schema.put("type", type);
        schema.put(keyword, value);
        return schema;
    }

    static String text(JsonNode value, String field) {
        if (!value.isTextual()) {
            throw violation(field + " must be a string");
        }
        return value.textValue();
    }

    /** A model that is not held to the schema often leaves out what would be empty. That is not worth a retry. */
    static String optionalText(JsonNode object, String field) {
        return object.hasNonNull(field) ? text(object.path(field), field) : "";
    }

    static <T> List<T> optionalList(JsonNode object, String field, Function<JsonNode, T> reader) {
        if (object.hasNonNull(field) && !object.path(field).isArray()) {
            throw violation(field + " must be an array");
        }
        var items = new ArrayList<T>();
        object.path(field).forEach(item -> items.add(reader.apply(item)));
        return items;
    }

    static ProviderFailure violation(String complaint) {
        return ProviderFailure.invalidAnswer("The model's answer does not fit the schema: " + complaint + ".");
    }
}
