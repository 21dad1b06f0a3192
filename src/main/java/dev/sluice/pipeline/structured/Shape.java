package dev.sluice.pipeline.structured;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.model.chat.request.json.JsonArraySchema;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonSchema;
import dev.langchain4j.model.chat.request.json.JsonSchemaElement;
import dev.sluice.request.ProviderFailure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The JSON that a chat request asks for.
 *
 * @param schema kept to the keywords that every provider's strict mode knows
 * @param reader checks an answer, whatever the provider promised, and throws a {@link ProviderFailure} if it is wrong
 */
public record Shape<T>(JsonSchema schema, Function<JsonNode, T> reader) {
    public static <T> Shape<T> of(String name, JsonObjectSchema.Builder root, Function<JsonNode, T> reader) {
        return new Shape<>(
                JsonSchema.builder().name(name).rootElement(allRequired(root)).build(), reader);
    }

    public <R> Shape<R> map(Function<T, R> then) {
        return new Shape<>(schema, reader.andThen(then));
    }

    /** A strict schema has no optional fields. Models write the fields in the order in which they were added. */
    public static JsonObjectSchema allRequired(JsonObjectSchema.Builder object) {
        return object.required(List.copyOf(object.build().properties().keySet()))
                .build();
    }

    public static JsonArraySchema arrayOf(JsonSchemaElement items) {
        return JsonArraySchema.builder().items(items).build();
    }

    public static String text(JsonNode value, String field) {
        if (!value.isTextual()) {
            throw violation(field + " must be a string");
        }
        return value.textValue();
    }

    /** A model that is not held to the schema often leaves out what would be empty. That is not worth a retry. */
    public static String optionalText(JsonNode object, String field) {
        return object.hasNonNull(field) ? text(object.path(field), field) : "";
    }

    public static <T> List<T> optionalList(JsonNode object, String field, Function<JsonNode, T> reader) {
        if (object.hasNonNull(field) && !object.path(field).isArray()) {
            throw violation(field + " must be an array");
        }
        var items = new ArrayList<T>();
        object.path(field).forEach(item -> items.add(reader.apply(item)));
        return items;
    }

    public static ProviderFailure violation(String complaint) {
        return ProviderFailure.invalidAnswer("The model's answer does not fit the schema: " + complaint + ".");
    }
}
