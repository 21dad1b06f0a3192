package dev.sluice.testing;

import static dev.sluice.testing.Bodies.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** One job's routes. Calls that return JSON expect a 200. */
public record JobClient(Client api, String name) {
    public static ObjectNode step(String name, String model, String prompt) {
        return object("name", name, "model", model, "prompt", prompt);
    }

    public String path() {
        return "/api/jobs/" + name;
    }

    public Answer putSteps(JsonNode... steps) {
        return api.put(path(), object("steps", List.of(steps)));
    }

    public JsonNode steps(JsonNode... steps) {
        return putSteps(steps).expect(200);
    }

    public Answer putRows(String... lines) {
        return api.send(
                "PUT", path() + "/rows", "text/csv", String.join("\n", lines).getBytes(UTF_8));
    }

    public JsonNode rows(String... lines) {
        return putRows(lines).expect(200);
    }

    /** Returns at once. */
    public JsonNode start() {
        return api.post(path() + "/run").expect(200);
    }

    public JsonNode run() {
        return api.post(path() + "/run?wait=50").expect(200);
    }

    public JsonNode runFirst(int rows) {
        return api.post(path() + "/run?wait=50&limit=" + rows).expect(200);
    }

    public JsonNode read() {
        return api.get(path()).expect(200);
    }

    public JsonNode awaitEnd() {
        return api.get(path() + "?wait=50").expect(200);
    }

    public String inGroup() {
        return "group=" + read().path("group").asText();
    }

    public Answer download(String query) {
        return api.get(path() + "/results?" + query);
    }

    public List<JsonNode> results() {
        return download("format=jsonl").text().lines().map(Bodies::parse).toList();
    }

    /** The text at this pointer in each row's result. */
    public List<String> each(String pointer) {
        return results().stream().map(result -> result.at(pointer).asText()).toList();
    }
}
