package dev.sluice.provider.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.ApiError;
import dev.sluice.support.schema.CheckedSchema;
import dev.sluice.support.schema.Subschemas;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;

/**
 * Makes up a value that fits a JSON schema, the same for the same prompt. Its strings quote the prompt. What it cannot
 * build on purpose, such as a {@code not}, it meets by trying again.
 */
final class DemoJson {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final int TAGS = 4;
    private static final int TRIES = 50;
    private static final int MAX_LENGTH = 10_000;

    /** A schema may refer to itself, so below this depth only what is required is made up. */
    private static final int USUAL_DEPTH = 5;

    private static final int MAX_DEPTH = 64;
    private static final int MAX_VALUES = 10_000;

    private final JsonNode root;
    private final String prompt;
    private final String lowerPrompt;
    private final List<String> words;
    private final Random random;
    private boolean firstTry = true;
    private int values;

    private DemoJson(JsonNode root, String prompt) {
        this.root = root;
        this.prompt = prompt;
        this.lowerPrompt = prompt.toLowerCase(Locale.ROOT);
        this.words = DemoText.commonestWords(prompt, TAGS);
        // Prompts that differ in one character must not start alike.
        this.random = new Random(prompt.hashCode() * 0x9e3779b97f4a7c15L);
    }

    static JsonNode fitting(JsonNode schema, String prompt) {
        var demo = new DemoJson(schema, prompt);
        JsonNode value = demo.value(schema, "", 0);
        try {
            CheckedSchema checked = CheckedSchema.of(schema, "schema");
            demo.firstTry = false;
            for (int tries = 1; tries < TRIES && checked.complaint(value) != null; tries++) {
                demo.values = 0;
                value = demo.value(schema, "", 0);
            }
        } catch (ApiError beyondTheValidator) {
            // A chat task may send any schema, and gets the first try.
        }
        return value;
    }

    private JsonNode value(JsonNode given, String field, int depth) {
        if (depth > MAX_DEPTH || ++values > MAX_VALUES) {
            return NODES.nullNode();
        }
        ObjectNode schema = NODES.objectNode();
        merge(given, schema, depth, 0);
        if (schema.has("const")) {
            return schema.path("const");
        }
        if (schema.path("enum").has(0)) {
            List<JsonNode> all = schema.path("enum").valueStream().toList();
            List<JsonNode> mentioned = all.stream()
                    .filter(each -> each.asText().length() > 2
                            && lowerPrompt.contains(each.asText().toLowerCase(Locale.ROOT)))
                    .toList();
            return pick(firstTry && !mentioned.isEmpty() ? mentioned : all);
        }
        return switch (typeOf(schema, depth)) {
            case "object" -> object(schema, depth);
            case "array" -> array(schema, field, depth);
            case "integer" -> number(schema, BigDecimal.ONE, 9);
            case "number" -> number(schema, new BigDecimal("0.01"), 99);
            case "boolean" -> NODES.booleanNode(random.nextInt(100) < 50);
            case "null" -> NODES.nullNode();
            default -> NODES.textNode(string(schema, field));
        };
    }

    /** Gathers the keywords of a schema, of what it refers to, and of one branch of each choice. */
    private void merge(JsonNode schema, ObjectNode into, int depth, int hops) {
        if (!schema.isObject() || hops > MAX_DEPTH || ++values > MAX_VALUES) {
            return;
        }
        for (var member : schema.properties()) {
            JsonNode value = member.getValue();
            switch (member.getKey()) {
                case "$ref" -> merge(Subschemas.target(root, schema), into, depth, hops + 1);
                case "allOf" -> value.forEach(part -> merge(part, into, depth, hops + 1));
                case "anyOf", "oneOf" -> merge(branch(value, depth), into, depth, hops + 1);
                case "if" -> {
                    for (String part : random.nextBoolean() ? List.of("if", "then") : List.of("else")) {
                        merge(schema.path(part), into, depth, hops + 1);
                    }
                }
                case "required" -> value.forEach(into.withArrayProperty("required")::add);
                case "properties" ->
                    value.properties()
                            .forEach(each -> into.withObjectProperty("properties")
                                    .withObjectProperty(each.getKey())
                                    .withArrayProperty("allOf")
                                    .add(each.getValue()));
                default -> into.set(member.getKey(), value);
            }
        }
    }

    private JsonNode branch(JsonNode choices, int depth) {
        boolean wantsNull = depth >= USUAL_DEPTH;
        List<JsonNode> all = choices.valueStream().toList();
        List<JsonNode> preferred = all.stream()
                .filter(each ->
                        (each.isObject() ? each.path("type") : each).asText().equals("null") == wantsNull)
                .toList();
        return all.isEmpty() ? choices : pick(preferred.isEmpty() ? all : preferred);
    }

    private String typeOf(JsonNode schema, int depth) {
        JsonNode type = schema.path("type");
        if (!type.isMissingNode()) {
            return (type.isArray() ? branch(type, depth) : type).asText();
        } else if (schema.has("properties") || schema.has("required")) {
            return "object";
        } else if (schema.has("items") || schema.has("prefixItems")) {
            return "array";
        }
        return schema.has("minimum") || schema.has("maximum") ? "number" : "string";
    }

    private ObjectNode object(JsonNode schema, int depth) {
        ObjectNode object = NODES.objectNode();
        List<String> required =
                schema.path("required").valueStream().map(JsonNode::asText).toList();
        for (var property : schema.path("properties").properties()) {
            String name = property.getKey();
            if (required.contains(name) || (depth < USUAL_DEPTH && (firstTry || random.nextBoolean()))) {
                object.set(name, value(property.getValue(), name, depth + 1));
            }
        }
        JsonNode others = schema.path("additionalProperties");
        required.stream()
                .filter(name -> !object.has(name))
                .forEach(name -> object.set(name, value(others, name, depth + 1)));
        var patterns = List.copyOf(schema.path("patternProperties").properties());
        int least = schema.path("minProperties").asInt(others.isObject() && depth < USUAL_DEPTH ? 1 : 0);
        while (object.size() < least && ++values < MAX_VALUES) {
            var pattern = patterns.isEmpty() ? null : pick(patterns);
            String name = pattern != null
                    ? DemoPattern.matching(pattern.getKey(), random, 6)
                    : schema.has("propertyNames")
                            ? value(schema.path("propertyNames"), "", depth + 1).asText()
                            : "key" + object.size();
            object.set(name, value(pattern == null ? others : pattern.getValue(), name, depth + 1));
        }
        return object;
    }

    private ArrayNode array(JsonNode schema, String field, int depth) {
        ArrayNode array = NODES.arrayNode();
        JsonNode items = schema.path("items");
        if (firstTry
                && field.equals("tags")
                && items.size() == 1
                && items.path("type").asText().equals("string")) {
            words.forEach(array::add);
            return array;
        }
        JsonNode leading = items.isArray() ? items : schema.path("prefixItems");
        leading.forEach(item -> array.add(value(item, field, depth + 1)));
        if (schema.has("contains")) {
            array.add(value(schema.path("contains"), field, depth + 1));
        }
        boolean none = field.equals("codeSnippets") || depth >= USUAL_DEPTH || !array.isEmpty();
        int usual = Math.min(
                none ? 0 : 1 + random.nextInt(3), schema.path("maxItems").asInt(MAX_VALUES));
        var seen = new ArrayList<JsonNode>();
        for (int least = schema.path("minItems").asInt();
                array.size() < Math.max(usual, least) && values < MAX_VALUES; ) {
            JsonNode item = value(items, field, depth + 1);
            if (!seen.contains(item)
                    || (array.size() < least && !schema.path("uniqueItems").asBoolean())) {
                seen.add(item);
                array.add(item);
            } else {
                usual--;
            }
        }
        return array;
    }

    /** A multiple of a step within the bounds. A bound that is not given lies {@code span} steps from the other. */
    private JsonNode number(JsonNode schema, BigDecimal unit, int span) {
        BigDecimal step = schema.path("multipleOf").doubleValue() > 0
                ? schema.path("multipleOf").decimalValue()
                : unit;
        JsonNode low = schema.path(schema.path("exclusiveMinimum").isNumber() ? "exclusiveMinimum" : "minimum");
        JsonNode high = schema.path(schema.path("exclusiveMaximum").isNumber() ? "exclusiveMaximum" : "maximum");
        double from = low.isNumber()
                ? low.decimalValue().divide(step, 0, RoundingMode.FLOOR).doubleValue()
                : Math.min(1, high.asDouble(Double.MAX_VALUE) / step.doubleValue() - span);
        double to = high.isNumber() ? Math.ceil(high.asDouble() / step.doubleValue()) : from + span;
        int inset = (schema.has("exclusiveMinimum") || schema.has("exclusiveMaximum")) && to - from >= 2 ? 1 : 0;
        if (to - from < 2 && unit.scale() > 0 && !schema.has("multipleOf")) {
            return NODES.numberNode((low.asDouble() + high.asDouble()) / 2);
        }
        double steps =
                Math.ceil(from) + inset + random.nextInt((int) Math.max(1, Math.min(1000, to - from + 1 - 2 * inset)));
        BigDecimal number = step.multiply(BigDecimal.valueOf(steps));
        return unit.scale() == 0 ? NODES.numberNode(number.toBigInteger()) : NODES.numberNode(number.doubleValue());
    }

    private String string(JsonNode schema, String field) {
        int least = Math.min(schema.path("minLength").asInt(), MAX_LENGTH);
        String day = LocalDate.of(2030, 1, 1).plusDays(random.nextInt(365)).toString();
        int serial = 1 + random.nextInt(250);
        return switch (schema.path("format").asText()) {
            case "date" -> day;
            case "time" -> "09:30:00Z";
            case "date-time" -> day + "T09:30:00Z";
            case "duration" -> "PT" + serial + "M";
            case "email" -> "person" + serial + "@example.com";
            case "hostname" -> "host" + serial + ".example.com";
            case "uri" -> "https://example.com/" + serial;
            case "ipv4" -> "192.0.2." + serial;
            case "ipv6" -> "2001:db8::" + serial;
            case "uuid" -> new UUID(random.nextLong(), random.nextLong()).toString();
            default ->
                schema.has("pattern")
                        ? DemoPattern.matching(schema.path("pattern").asText(), random, 6 + least)
                        : sized(text(field), least, schema.path("maxLength").asInt(Integer.MAX_VALUE));
        };
    }

    private static String sized(String text, int least, int most) {
        String enough = text + (" " + text).repeat(least / text.codePointCount(0, text.length()));
        return enough.codePointCount(0, enough.length()) <= most
                ? enough
                : enough.substring(0, enough.offsetByCodePoints(0, most));
    }

    private String text(String field) {
        return switch (field) {
            case "title" ->
                "Simulated: "
                        + DemoText.opening(prompt.strip().lines().findFirst().orElse(""), 60);
            case "summary" -> "A simulated summary. The text begins: " + DemoText.opening(prompt, 300);
            default -> (words.isEmpty() ? "text" : pick(words)) + " (simulated " + (1 + random.nextInt(999)) + ")";
        };
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
