package dev.sluice.ops;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.SseReader;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Holds answers to the OpenAPI document. Operations are named as in {@code GET /api/tasks/{id}}. */
public final class Contract {
    private static final SchemaRegistry SCHEMAS = SchemaRegistry.withDefaultDialect(
            SpecificationVersion.DRAFT_2020_12,
            registry -> registry.schemaRegistryConfig(
                    SchemaRegistryConfig.builder().formatAssertionsEnabled(true).build()));

    final Map<String, JsonNode> operations = new TreeMap<>();
    /** The operations of which a successful answer was checked. */
    final Set<String> checked = new TreeSet<>();

    private final JsonNode document;

    public Contract(JsonNode served) {
        // The validator resolves references within a schema, so each schema gets the document's as its own.
        document = Bodies.parse(Bodies.text(served).replace("#/components/schemas/", "#/$defs/"));
        document.at("/components/schemas").forEach(Contract::closeParts);
        for (Map.Entry<String, JsonNode> path : document.path("paths").properties()) {
            path.getValue().properties().stream()
                    .filter(method -> !method.getKey().equals("parameters"))
                    .forEach(method -> operations.put(
                            method.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey(), method.getValue()));
        }
    }

    /** Checks that the document has this status, content type and body, and returns the answer. */
    public Answer check(String operation, int status, Answer answer) {
        assertThat(answer.status()).as(() -> operation + ": " + answer.text()).isEqualTo(status);
        JsonNode content = response(operation, status).path("content");
        if (answer.body().length == 0) {
            assertThat(content).as(operation).isEmpty();
            return answer;
        }
        String type = answer.header("Content-Type").split(";", 2)[0];
        assertThat(content.has(type)).as("%s gives %s", operation, type).isTrue();
        JsonNode schema = content.path(type).path("schema");
        if (type.endsWith("ndjson")) {
            answer.text().lines().forEach(line -> validate(operation, schema, Bodies.parse(line)));
        } else if (type.endsWith("json")) {
            validate(operation, schema, answer.json());
        }
        return answer;
    }

    /** Checks a stream's events up to the first of this name. */
    void checkEvents(String operation, SseReader stream, String last) {
        JsonNode events = response(operation, 200).at("/content/text~1event-stream/x-events");
        try (stream) {
            stream.until(frame -> last.equals(frame.event())).stream()
                    .filter(frame -> frame.raw().contains("data:"))
                    .forEach(frame -> validate(operation, events.required(frame.event()), frame.json()));
        }
    }

    /** A field that the schema does not name is a fault too. */
    void validate(String what, JsonNode schema, JsonNode value) {
        ObjectNode whole = schema.deepCopy();
        close(whole);
        whole.set("$defs", document.at("/components/schemas"));
        Schema compiled = SCHEMAS.getSchema(whole);
        assertThat(compiled.validate(value)).as("%s: %.2000s", what, value).isEmpty();
    }

    JsonNode document() {
        return document;
    }

    JsonNode resolve(JsonNode node) {
        return node.has("$ref") ? document.requiredAt(node.path("$ref").asText().substring(1)) : node;
    }

    private JsonNode response(String operation, int status) {
        assertThat(operations).containsKey(operation);
        JsonNode responses = operations.get(operation).path("responses");
        if (status < 300) {
            checked.add(operation);
        }
        String key = String.valueOf(status);
        return resolve(responses.required(responses.has(key) || status < 400 ? key : "default"));
    }

    private static void close(JsonNode schema) {
        if (schema instanceof ObjectNode object) {
            object.put("unevaluatedProperties", false);
            closeParts(schema);
        }
    }

    private static void closeParts(JsonNode schema) {
        schema.path("properties").forEach(Contract::close);
        close(schema.path("items"));
    }
}
