package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Builds and reads the JSON that tests exchange. */
public final class Bodies {
    private Bodies() {}

    /** An object from names and values in turn. */
    public static ObjectNode object(@Nullable Object... namesAndValues) {
        ObjectNode object = Json.MAPPER.createObjectNode();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            object.set((String) namesAndValues[i], Json.MAPPER.valueToTree(namesAndValues[i + 1]));
        }
        return object;
    }

    public static ObjectNode chatInput(String model, String prompt) {
        return object("model", model, "messages", List.of(object("role", "user", "content", prompt)));
    }

    public static ObjectNode chatTask(String model, String prompt) {
        return object("type", "chat", "input", chatInput(model, prompt));
    }

    /** What the model said in a completed chat task. */
    public static String said(JsonNode task) {
        return task.at("/result/choices/0/message/content").asText();
    }

    /** JSON on one line. Surrogates are escaped, so that a lone one survives UTF-8. */
    public static String text(JsonNode json) {
        return new String(Json.bytes(json), UTF_8);
    }

    public static String lines(List<? extends JsonNode> values) {
        return values.stream().map(Bodies::text).collect(joining("\n", "", "\n"));
    }

    public static JsonNode parse(String json) {
        return Json.tree(json.getBytes(UTF_8));
    }

    /** One field of each of these objects, as text. */
    public static List<String> each(Iterable<? extends JsonNode> objects, String field) {
        return StreamSupport.stream(objects.spliterator(), false)
                .map(object -> object.path(field).asText())
                .toList();
    }

    public static Instant instant(JsonNode object, String field) {
        return Instant.parse(object.path(field).asText());
    }
}
