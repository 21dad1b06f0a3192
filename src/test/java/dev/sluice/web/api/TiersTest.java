package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Bodies.text;
import static dev.sluice.testing.JobClient.step;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.SimulatedBatches.promptOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.SharedService;
import dev.sluice.testing.SimulatedBatches;
import dev.sluice.testing.SimulatedBatches.Charge;
import dev.sluice.testing.SimulatedBatches.Said;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code tier} on tasks, bulk requests, jobs and Sluice's own Batch API. */
@QuarkusTest
class TiersTest extends HttpTest {
    private static final String LATER = "2999-01-01T00:00:00Z";

    private final String cheap = SharedService.BATCHING + "-" + name;

    SimulatedBatches batches;

    @AfterEach
    void restoreTheProvider() {
        batches.holding = false;
        batches.model = request -> Said.text(promptOf(request));
    }

    @Test
    void aTierThatIsNotOfferedIsRefused() {
        api.post("/api/tasks", chat(1).put("tier", "batch")).expectProblem(400, "tier", model, "Batch API");
        api.post("/api/tasks", chat(1).put("tier", "cheap")).expectProblem(400, "standard, flex or batch");
        api.post("/api/tasks", chat(1).put("standardAfter", LATER)).expectProblem(400, "standardAfter");
        api.post(
                        "/api/tasks",
                        object("type", "embeddings", "tier", "flex", "input", object("model", model, "input", "a")))
                .expectProblem(400, "flex", "/embeddings");
        api.post("/api/tasks", pipeline(step("a", cheap, "x"), step("b", model, "{{a}}")))
                .expectProblem(400, model);
        api.post("/api/tasks/bulk?tier=batch", Client.JSON_LINES, lines(chats(1)))
                .expect(400);
        api.post("/api/tasks/bulk?tier=flex&standardAfter=soon", Client.JSON_LINES, lines(chats(1)))
                .expectProblem(400, "standardAfter");

        var job = new JobClient(api, name);
        job.steps(step("a", model, "x"));
        api.put(job.path(), object("tier", "batch")).expectProblem(400, model);
        assertThat(job.read().path("tier").asText()).isEqualTo("standard");
    }

    @Test
    void flexSetsTheServiceTierAndAllowsFifteenMinutes() {
        JsonNode task = api.complete(chat("hello").put("tier", "flex"));

        assertThat(task.path("timeout").asInt()).isEqualTo(900);
        assertThat(provider.calls(model).get(0).json())
                .isEqualTo(chatInput(model, "hello").put("service_tier", "flex"));
        assertThat(api.complete(chat(2).put("tier", "flex").put("timeout", 5))
                        .path("timeout")
                        .asInt())
                .isEqualTo(5);
    }

    @Test
    void aBulkRequestGivesItsTierToTheLinesThatNameNone() {
        api.put("/api/prices/" + cheap, SimulatedBatches.PRICE).expect(200);
        batches.holding = true;
        List<ObjectNode> tasks =
                List.of(chat(cheap, "slow"), chat(cheap, "quick").put("tier", "standard"));
        api.post("/api/tasks/bulk?tier=batch&standardAfter=" + LATER, Client.JSON_LINES, lines(tasks))
                .expect(202);

        assertThat(api.await(id("quick"), "completed").path("standardAfter").isNull())
                .isTrue();
        api.awaitWaiting(inGroup, "provider_batch");
        assertThat(api.snapshot(inGroup).path("eta").isNumber()).isFalse();
        JsonNode waiting = api.task(id("slow"));
        assertThat(List.of(
                        waiting.path("tier").asText(),
                        waiting.path("standardAfter").asText(),
                        waiting.at("/waiting/reason").asText()))
                .containsExactly("batch", LATER, "provider_batch");

        batches.holding = false;
        JsonNode done = api.await(id("slow"), "completed");
        assertThat(said(done)).isEqualTo("slow");
        assertThat(done.at("/usage/cost").decimalValue())
                .isEqualByComparingTo(charges().get(1).billed());
        assertThat(each(api.requests(id("slow")), "outcome")).containsExactly("ok");
    }

    @Test
    void aPipelineTakesOneRoundForEachStepAndAnotherToMendWhatFailed() {
        Set<String> failedOnce = ConcurrentHashMap.newKeySet();
        batches.model = request -> promptOf(request).matches("item \\d*7") && failedOnce.add(promptOf(request))
                ? new Said(500, "server_error")
                : Said.text(
                        promptOf(request).equals("list")
                                ? text(object("items", IntStream.range(0, 70).toArray()))
                                : "ok");
        JsonNode schema = object("type", "object", "properties", object("items", object("type", "array")));
        ObjectNode task = pipeline(
                step("find", cheap, "list").set("schema", schema),
                step("each", cheap, "item {{item}}").put("forEach", "find.items"),
                step("sum", cheap, "sum {{each.69}}"));

        JsonNode done = api.complete(task.put("maxRetries", 1));

        assertThat(done.at("/result/each")).hasSize(70);
        assertThat(charges()).hasSize(72).extracting(Charge::tier).containsOnly("batch");
        assertThat(charges()).extracting(Charge::prompt).doesNotHaveDuplicates();
        assertThat(done.path("attempts").asInt()).isEqualTo(72 + 7);
    }

    @Test
    void allPartsOfADigestAreAskedInOneRound() {
        JsonNode note = object(
                "title",
                "T",
                "summary",
                "S",
                "keyConclusions",
                List.of("K"),
                "codeSnippets",
                List.of(),
                "tags",
                List.of());
        batches.model = request -> Said.text(request.has("messages") ? text(note) : "vector");
        batches.holding = true;
        JsonNode input = object("text", "Some more words. ".repeat(6000), "chatModel", cheap, "embeddingModel", cheap);
        String id = api.submit(object("type", "digest", "tier", "batch", "queue", name, "input", input));
        api.awaitWaiting(inQueue, "provider_batch");
        int parts = api.requests(id).size();
        assertThat(parts).isGreaterThan(2);

        batches.holding = false;
        assertThat(api.await(id, "completed").at("/result/chunks")).isNotEmpty();
        assertThat(charges()).hasSize(parts + 2).extracting(Charge::tier).containsOnly("batch");
    }

    @Test
    void aJobThatChangesItsTierPaysForNoAnswerAgain() {
        var job = new JobClient(api, name);
        api.put(
                        job.path(),
                        object("steps", List.of(step("a", cheap, "a {{n}}")), "tier", "batch", "standardAfter", LATER))
                .expect(200);
        job.rows("n", "0", "1", "2", "3", "4", "5");
        assertThat(job.runFirst(2).at("/counts/completed").asInt()).isEqualTo(2);

        batches.holding = true;
        job.start();
        eventually(() -> assertThat(linesSent()).isEqualTo(6));
        api.put(job.path(), object("tier", "standard")).expectProblem(409, "running");
        api.post("/api/queue/cancel?running=true&" + job.inGroup()).expect(200);
        assertThat(api.put(job.path(), object("tier", "standard"))
                        .expect(200)
                        .path("standardAfter")
                        .isNull())
                .isTrue();
        job.start();
        api.awaitWaiting(job.inGroup(), "provider_batch");
        eventually(() -> assertThat(batches.statuses()).last().isEqualTo("cancelling"));
        assertThat(charges()).hasSize(2);

        batches.holding = false;
        assertThat(job.awaitEnd().at("/counts/completed").asInt()).isEqualTo(6);
        assertThat(charges()).hasSize(6).extracting(Charge::prompt).doesNotHaveDuplicates();
        assertThat(charges()).extracting(Charge::tier).endsWith("standard");
    }

    @Test
    void aBatchHasTheProvidersNameForTheModel() {
        api.submit(Bodies.chatTask(SharedService.BATCHING_ALIAS, name)
                .put("tier", "batch")
                .put("queue", name)
                .put("id", name));
        api.await(name, "completed");

        assertThat(batches.inputs())
                .filteredOn(batch -> promptOf(batch.get(0)).equals(name))
                .containsExactly(List.of(chatInput("its-own-name", name)));
    }

    @Test
    void sluicesOwnBatchApiUsesTheProvidersUnlessToldOtherwise() {
        assertThat(outputOf(createBatch(2, null), "completed")).hasSize(2);
        assertThat(outputOf(createBatch(2, object("sluice_tier", "standard")), "completed"))
                .hasSize(2);

        assertThat(charges()).extracting(Charge::tier).containsExactly("batch", "batch", "standard", "standard");
        api.post("/v1/batches", batchOf("file-1", object("sluice_tier", "free")))
                .expect(400);
    }

    @Test
    void aCancelledBatchHasTheAnswersThatTheProviderBilled() {
        batches.holding = true;
        String id = createBatch(6, null);
        eventually(() -> assertThat(linesSent()).isEqualTo(6));
        api.post("/v1/batches/" + id + "/cancel").expect(200);
        eventually(() -> assertThat(batches.statuses()).last().isEqualTo("cancelling"));
        assertThat(api.get("/v1/batches/" + id).expect(200).path("status").asText())
                .isEqualTo("cancelling");

        batches.holding = false;
        assertThat(outputOf(id, "cancelled"))
                .isNotEmpty()
                .extracting(line ->
                        line.at("/response/body/choices/0/message/content").asText())
                .containsExactlyInAnyOrderElementsOf(
                        charges().stream().map(Charge::prompt).toList());
    }

    private ObjectNode pipeline(JsonNode... steps) {
        return object(
                "type",
                "pipeline",
                "tier",
                "batch",
                "queue",
                name,
                "input",
                object("steps", List.of(steps), "row", object()));
    }

    private String createBatch(int size, JsonNode metadata) {
        String file = lines(IntStream.range(0, size)
                .mapToObj(n -> object(
                        "custom_id",
                        "c" + n,
                        "method",
                        "POST",
                        "url",
                        "/v1/chat/completions",
                        "body",
                        chatInput(cheap, "p" + n)))
                .toList());
        String fileId = api.request()
                .multiPart("purpose", "batch")
                .multiPart("file", "in.jsonl", file.getBytes(UTF_8))
                .post("/v1/files")
                .path("id");
        return api.post("/v1/batches", batchOf(fileId, metadata))
                .expect(200)
                .path("id")
                .asText();
    }

    private static JsonNode batchOf(String fileId, JsonNode metadata) {
        return object(
                "input_file_id",
                fileId,
                "endpoint",
                "/v1/chat/completions",
                "completion_window",
                "24h",
                "metadata",
                metadata);
    }

    private List<JsonNode> outputOf(String batch, String status) {
        String path = "/v1/batches/" + batch;
        eventually(() ->
                assertThat(api.get(path).expect(200).path("status").asText()).isEqualTo(status));
        String file = api.get(path).expect(200).path("output_file_id").asText();
        return api.get("/v1/files/" + file + "/content")
                .text()
                .lines()
                .map(Bodies::parse)
                .toList();
    }

    private long linesSent() {
        return batches.inputs().stream()
                .flatMap(List::stream)
                .filter(request -> request.path("model").asText().equals(cheap))
                .count();
    }

    private List<Charge> charges() {
        return batches.charges().stream()
                .filter(charge -> charge.model().equals(cheap))
                .toList();
    }
}
