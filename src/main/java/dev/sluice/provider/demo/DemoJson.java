package dev.sluice.provider.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** Makes up a value that fits a JSON schema. Its strings quote the prompt, in a way that suits their field's name. */
final class DemoJson {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final int TAGS = 4;

    /** A schema may refer to itself, so the made-up value has to stop somewhere. */
    private static final int MAX_DEPTH = 12;

    private static final int MAX_VALUES = 10_000;

    private final JsonNode root;
    private final String prompt;
    private final List<String> words;
    private int values;

    private DemoJson(JsonNode root, String prompt) {
        this.root = root;
        this.prompt = prompt;
        this.words = DemoText.commonestWords(prompt, TAGS);
    }

    static JsonNode fitting(JsonNode schema, String prompt) {
        return new DemoJson(schema, prompt).value(schema, "", 0);
    }

    private JsonNode value(JsonNode schema, String field, int depth) {
        if (depth > 2 * MAX_DEPTH || ++values > MAX_VALUES) {
            return NODES.nullNode();
        }
        if (schema.path("$ref").asText().startsWith("#")) {
            return value(root.at(schema.path("$ref").asText().substring(1)), field, depth + 1);
        }
        if (schema.has("const")) {
            return schema.path("const");
        }
        if (schema.path("enum").has(0)) {
            return schema.path("enum").path(0);
        }
        if (schema.has("anyOf")) {
            JsonNode choices = schema.path("anyOf");
            return value(choices.path(depth < MAX_DEPTH ? 0 : choices.size() - 1), field, depth + 1);
        }
        JsonNode type = schema.path("type");
        return switch ((type.isArray() ? type.path(0) : type).asText()) {
            case "object" -> object(schema, depth);
            case "array" -> array(schema, field, depth);
            case "integer" -> NODES.numberNode(schema.path("minimum").asLong(1));
            case "number" -> NODES.numberNode(schema.path("minimum").asDouble(0.8));
            case "boolean" -> NODES.booleanNode(true);
            case "null" -> NODES.nullNode();
            default -> NODES.textNode(text(field));
        };
    }

    private ObjectNode object(JsonNode schema, int depth) {
        ObjectNode object = NODES.objectNode();
        for (var property : schema.path("properties").properties()) {
            object.set(property.getKey(), value(property.getValue(), property.getKey(), depth + 1));
        }
        return object;
    }

    private ArrayNode array(JsonNode schema, String field, int depth) {
        ArrayNode array = NODES.arrayNode();
        JsonNode items = schema.path("items");
        if (field.equals("tags")
                && items.size() == 1
                && items.path("type").asText().equals("string")) {
            words.forEach(array::add);
            return array;
        }
        int usual = field.equals("codeSnippets") || depth >= MAX_DEPTH ? 0 : 1;
        while (array.size() < Math.max(usual, schema.path("minItems").asInt()) && values < MAX_VALUES) {
            array.add(value(items, field, depth + 1));
        }
        return array;
    }

    private String text(String field) {
        return switch (field) {
            case "title" ->
                "Simulated: "
                        + DemoText.opening(prompt.strip().lines().findFirst().orElse(""), 60);
            case "summary" -> "A simulated summary. The text begins: " + DemoText.opening(prompt, 300);
            default -> "Simulated, from the commonest words: " + String.join(", ", words) + ".";
        };
    }
}
