package dev.sluice.upgrade;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import java.util.List;

/** Lets a restored store finish all that it had left to do. */
final class RemainingWork {
    /** Names the outcome among the kept answers. */
    static final String OUTCOME = "outcome";

    private RemainingWork() {}

    /** Returns what the provider was asked for, and how each task ended. */
    static JsonNode finish(Client api, MockProvider provider) {
        List<String> unfinished = api.ids("status=queued&bodies=false");
        api.cancel("scheduled");
        Format1.ACCOUNTS.forEach(
                account -> api.post("/api/providers/" + account + "/resume").expect(200));
        api.post("/api/providers/default/resume").expect(200);
        for (JsonNode queue : api.get("/api/queues").expect(200).path("items")) {
            api.setQueue(queue.path("name").asText(), "paused", false, "tokenBudget", null);
        }
        ObjectNode tasks = object();
        for (String id : unfinished) {
            JsonNode task = api.await(id, id.equals("scheduled") ? "cancelled" : "completed");
            tasks.set(id, task.<ObjectNode>deepCopy().retain("result", "attempts", "usage"));
        }
        eventually(() -> assertThat(api.get("/v1/batches").expect(200).path("data"))
                .allSatisfy(batch -> assertThat(batch.path("status").asText()).isEqualTo("completed")));
        JsonNode batch = api.get("/v1/batches").expect(200).at("/data/0");
        List<String> requests = provider.calls(call -> call.path().startsWith("/v1/")).stream()
                .map(ScriptedModels::describe)
                .sorted()
                .toList();
        return object(
                "requests",
                requests,
                "tasks",
                tasks,
                "batch",
                batch.<ObjectNode>deepCopy().retain("request_counts", "usage"),
                "usage",
                Reads.read(api, "/api/usage?by=key,model,queue,group"));
    }
}
