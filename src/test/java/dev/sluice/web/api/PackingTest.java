package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Client.taskPath;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class PackingTest extends HttpTest {

    @Test
    void eachTaskGetsTheAnswerThatItWouldHaveGotAlone() {
        List<Object> inputs = List.of("one \"quoted\" é", List.of("two", "three four"), List.of("five"));
        api.submitAll(IntStream.range(0, 3)
                .mapToObj(n -> embed(n, inputs.get(n), "encoding_format", "base64"))
                .toList());
        api.awaitCount(inGroup, "completed", 3);

        assertThat(sentInputs()).containsExactly("[\"one \\\"quoted\\\" é\",\"two\",\"three four\",\"five\"]");
        for (int n = 0; n < 3; n++) {
            var packed = (ObjectNode) api.task(id(n)).path("result");
            var alone = (ObjectNode) api.complete(embed("alone" + n, inputs.get(n), "encoding_format", "base64"))
                    .path("result");
            assertThat(packed.path("usage").fieldNames()).toIterable().containsExactly("prompt_tokens", "total_tokens");
            assertThat(packed.<JsonNode>without("usage")).isEqualTo(alone.without("usage"));
        }
    }

    @Test
    void onlyTasksEqualInAllButTheirInputShareARequest() {
        api.submitAll(List.of(
                embed(1, "a"),
                embed(2, List.of(1, 2)),
                embed(3, "b", "user", "ann"),
                embed(4, List.of(List.of(3), List.of(4, 5))),
                embed(5, List.of("d")),
                embed(6, "c").put("maxRetries", 0),
                embed(7, "e", "late_chunking", true),
                embed(8, "f", "late_chunking", true),
                embed(9, List.of(object("image", "g")))));
        api.awaitCount(inGroup, "completed", 9);

        assertThat(sentInputs())
                .containsExactlyInAnyOrder(
                        "[\"a\",\"d\"]",
                        "[[1,2],[3],[4,5]]",
                        "\"b\"",
                        "\"c\"",
                        "\"e\"",
                        "\"f\"",
                        "[{\"image\":\"g\"}]");
        assertThat(each(api.task(id(4)).at("/result/data"), "index")).containsExactly("0", "1");
    }

    @Test
    void aProviderCanTurnPackingOff() {
        String unpacked = SharedService.NARROW + "-" + name;
        api.submitAll(List.of(
                embed(1, "a", "model", unpacked), embed(2, "b", "model", unpacked), embed(3, "c", "model", unpacked)));
        api.awaitCount(inGroup, "completed", 3);

        assertThat(provider.prompts(unpacked)).containsExactlyInAnyOrder("a", "b", "c");
    }

    @Test
    void theSharesOfSeveralGroupsAddUpToOneRequestsTokensAndCost() {
        provider.answer(model, Reply.of(200, """
                {"data": [{"embedding": [3], "index": 2}, {"embedding": [1]}, {"index": 1, "embedding": [2]}],
                 "usage": {"prompt_tokens": 100, "total_tokens": 100, "cost": 0.00001}}"""));
        api.setQueue(name, "paused", true);
        api.submitAll(IntStream.range(0, 3)
                .mapToObj(n -> embed(n, "word ".repeat(4 + n)).put("group", id(n)))
                .toList());
        api.setQueue(name, "paused", false);
        api.awaitCount(inQueue, "completed", 3);

        List<JsonNode> tasks =
                IntStream.range(0, 3).mapToObj(n -> api.task(id(n))).toList();
        List<JsonNode> rows =
                IntStream.range(0, 3).mapToObj(n -> api.requests(id(n)).get(0)).toList();
        List<JsonNode> groups = api.get("/api/usage?by=group&" + inQueue)
                .expect(200)
                .path("items")
                .valueStream()
                .toList();
        assertThat(tasks)
                .map(task -> task.at("/result/data/0/embedding/0").asInt())
                .containsExactly(1, 2, 3);
        assertThat(tasks).map(task -> task.at("/usage/inputTokens").asInt()).containsExactly(25, 35, 40);
        assertThat(tasks)
                .map(task -> task.at("/result/usage/total_tokens").asInt())
                .containsExactly(25, 35, 40);
        assertThat(rows).map(row -> row.at("/usage/inputTokens").asInt()).containsExactly(25, 35, 40);
        assertThat(each(rows, "sharedBy")).containsOnly("3");
        assertThat(each(groups, "inputTokens")).containsExactly("25", "35", "40");
        assertThat(each(groups, "requests")).containsExactly("1", "0", "0");
        assertThat(each(groups, "requestsWithoutCost")).containsOnly("0");
        for (BigDecimal cost : List.of(
                sum(tasks, "/usage/cost"),
                sum(tasks, "/result/usage/cost"),
                sum(rows, "/cost"),
                sum(groups, "/cost"))) {
            assertThat(cost).isEqualByComparingTo("0.00001");
        }
    }

    @Test
    void cancellingAndErasingOneTaskLeavesTheOthersAndWhatWasBilled() {
        var answer = new Latch();
        provider.answer(model, Reply.echo().after(answer));
        api.submitAll(List.of(embed(1, "a"), embed(2, "b"), embed(3, "c")));
        Call pack = provider.awaitCalls(model, 1).get(0);

        api.cancel(id(1));
        assertThat(api.delete(taskPath(id(1))).status()).isEqualTo(204);
        answer.release();
        api.awaitCount(inGroup, "completed", 2);

        assertThat(provider.calls(model)).containsExactly(pack);
        assertThat(api.task(id(3)).at("/result/data/0/embedding").toString())
                .isEqualTo(object("v", Echo.embedding("c")).path("v").toString());
        JsonNode usage = api.get("/api/usage?" + inGroup).expect(200).at("/items/0");
        assertThat(usage.path("requests").asInt()).isEqualTo(1);
        assertThat(usage.path("inputTokens").asInt()).isEqualTo(Echo.INPUT_TOKENS);
    }

    @Test
    void cancellingEveryTaskClosesTheConnection() {
        provider.answer(model, Reply.stall());
        api.submitAll(List.of(embed(1, "a"), embed(2, "b")));
        Call pack = provider.awaitCalls(model, 1).get(0);

        api.cancel(id(1));
        api.cancel(id(2));

        eventually(() -> assertThat(pack.closedEarly()).isTrue());
        eventually(() -> assertThat(each(api.requests(id(1)), "outcome")).containsExactly("cancelled"));
    }

    @Test
    void noTaskKeepsAnErrorThatQuotesAnothersText() {
        provider.on(
                model,
                call -> call.text().contains("secret")
                        ? Reply.error(400, "invalid_value", "Cannot embed: a secret")
                        : Reply.echo());
        api.submitAll(List.of(embed(1, "harmless"), embed(2, "a secret")));

        assertThat(api.await(id(2), "failed").path("error").asText()).contains("a secret");
        assertThat(api.await(id(1), "completed").toString()).doesNotContain("secret");
        assertThat(each(api.requests(id(1)), "outcome")).containsExactly("rejected", "ok");
        assertThat(api.requests(id(1)).toString()).contains("shared by 2").doesNotContain("secret");
    }

    @Test
    void theEmbedStepsOfAJobsRowsShareRequests() {
        String job = "/api/jobs/" + name;
        var step = object("name", "vectors", "model", model, "embed", "{{item}}", "forEach", "parts");
        // A row has several shares in a pack, each with its own reservation.
        api.setQueue(name, "tokenBudget", 1_000_000);
        api.put(job, object("queue", name, "steps", List.of(step)));
        List<ObjectNode> rows = IntStream.range(0, 100)
                .mapToObj(n -> object("parts", List.of("first " + n, "second part of " + n)))
                .toList();
        api.send(
                        "PUT",
                        job + "/rows",
                        "application/x-ndjson",
                        Bodies.lines(rows).getBytes(UTF_8))
                .expect(200);
        api.post(job + "/run");
        api.awaitCount(inQueue, "completed", 100);

        assertThat(provider.calls(model)).hasSizeLessThan(30);
        List<JsonNode> tasks = api.list(inQueue);
        assertThat(tasks)
                .map(task ->
                        api.task(task.path("id").asText()).at("/result/vectors").toString())
                .containsExactlyInAnyOrderElementsOf(rows.stream()
                        .map(row -> object(
                                        "v",
                                        row.path("parts")
                                                .valueStream()
                                                .map(part -> Echo.embedding(part.asText()))
                                                .toList())
                                .path("v")
                                .toString())
                        .toList());
        assertThat(api.setQueue(name).path("tokensUsed").asInt())
                .isEqualTo(Echo.INPUT_TOKENS * provider.calls(model).size());
        assertThat(each(api.requests(tasks.get(0).path("id").asText()), "step")).containsExactly("vectors", "vectors");
    }

    private ObjectNode embed(Object label, Object input, Object... fields) {
        return object("id", id(label), "type", "embeddings", "queue", name, "group", name)
                .set("input", object("model", model, "input", input).setAll(object(fields)));
    }

    private List<String> sentInputs() {
        return provider.calls(model).stream()
                .map(call -> call.json().path("input").toString())
                .toList();
    }

    private static BigDecimal sum(List<JsonNode> items, String pointer) {
        return items.stream().map(item -> item.at(pointer).decimalValue()).reduce(BigDecimal.ZERO, BigDecimal::add);
    }
}
