package dev.sluice.tenants;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import java.util.concurrent.atomic.AtomicInteger;

/** A tenant that was made for one test, and a client with its key. */
record Team(String name, Client operator, Client api) {
    private static final AtomicInteger MADE = new AtomicInteger();

    /** Settings are names and values in turn. */
    static Team of(Client operator, Object... settings) {
        return named("team-" + MADE.incrementAndGet(), operator, settings);
    }

    static Team named(String name, Client operator, Object... settings) {
        operator.put("/api/tenants/" + name, object(settings)).expect(200);
        var keyless = new Team(name, operator, operator);
        return new Team(name, operator, keyless.clientOf(keyless.newKey("main", false)));
    }

    String path() {
        return "/api/tenants/" + name;
    }

    JsonNode newKey(String keyName, boolean readOnly) {
        return operator.post(path() + "/keys", object("name", keyName, "readOnly", readOnly))
                .expect(201);
    }

    Client clientOf(JsonNode key) {
        return operator.withKey(key.path("key").asText());
    }

    static ObjectNode task(String id, String prompt) {
        return chatTask("m", prompt).put("id", id).put("queue", "bulk");
    }

    static ObjectNode later(String id, String prompt) {
        return task(id, prompt).put("notBefore", "2100-01-01T00:00:00Z");
    }

    static ObjectNode digest(String id, String text, String collection) {
        JsonNode input =
                object("text", text, "collection", collection, "chatModel", "scribe", "embeddingModel", "embedder");
        return object("id", id, "type", "digest", "queue", "bulk", "input", input);
    }

    static Answer upload(Client api, String prompt) {
        String line = Bodies.text(object("custom_id", "line", "body", chatInput("m", prompt)));
        return api.post("/v1/files", "multipart/form-data; boundary=edge", """
                --edge\r
                Content-Disposition: form-data; name="purpose"\r
                \r
                batch\r
                --edge\r
                Content-Disposition: form-data; name="file"; filename="%s.jsonl"\r
                \r
                %s\r
                --edge--\r
                """.formatted(prompt, line));
    }

    static JsonNode batchOf(String file) {
        return object("input_file_id", file, "endpoint", "/v1/chat/completions", "completion_window", "24h");
    }

    /** Runs a file as a batch, and returns that once it has ended. */
    JsonNode runBatch(String file) {
        String path = "/v1/batches/"
                + api.post("/v1/batches", batchOf(file)).expect(200).path("id").asText();
        eventually(() ->
                assertThat(api.get(path).expect(200).path("status").asText()).isIn("completed", "failed"));
        return api.get(path).json();
    }
}
