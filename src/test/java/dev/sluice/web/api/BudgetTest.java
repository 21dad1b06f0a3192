package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.text;
import static dev.sluice.testing.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class BudgetTest extends HttpTest {
    private static final Duration A_WHILE = Duration.ofMillis(300);
    private static final int CAP = 1000;
    private static final String NOTE = text(object("title", "Pools", "summary", "Size the pool to the cores.")
            .setAll(object("keyConclusions", List.of(), "codeSnippets", List.of(), "tags", List.of())));

    @Test
    void requestsSideBySideNeverPassItAndRaisingItGoesOn() {
        warmUp(model);
        var latch = new Latch();
        provider.on(model, call -> costing(call, "", 10, CAP).after(latch));
        api.setQueue(name, "tokenBudget", 5900);
        api.submitAll(IntStream.range(0, 20).mapToObj(this::capped).toList());

        provider.awaitCalls(model, 1 + 5);
        latch.release();
        api.awaitCount(inGroup, "completed", 5);

        assertThat(api.awaitWaiting(inGroup, "token_budget").path("detail").asText())
                .contains(name, "could pass");
        assertThat(api.task(id(19)).at("/waiting/reason").asText()).isEqualTo("token_budget");
        throughout(A_WHILE, () -> assertThat(provider.calls(model)).hasSize(1 + 5));
        assertThat(used()).isEqualTo(5050);

        api.setQueue(name, "tokenBudget", 21_000);
        api.awaitCount(inGroup, "completed", 20);
    }

    @Test
    void whatARequestDoesNotUseIsGivenBack() {
        api.setQueue(name, "tokenBudget", 1500);

        api.submitAll(IntStream.range(0, 20).mapToObj(this::capped).toList());

        api.awaitCount(inGroup, "completed", 20);
        assertThat(used()).isEqualTo(200);
    }

    @Test
    void aRefusalCostsNothingAndAnAbortedRequestAllThatItReserved() {
        provider.answer(model, Reply.error(400, "invalid_request_error", "No."), Reply.stall());
        api.setQueue(name, "tokenBudget", 1500);
        api.await(api.submit(capped(1)), "failed");
        api.submit(capped(2));
        provider.awaitCalls(model, 2);

        api.cancel(id(2));
        api.submit(capped(3));

        api.awaitWaiting(inGroup, "token_budget");
        throughout(A_WHILE, () -> assertThat(provider.calls(model)).hasSize(2));
    }

    @Test
    void requestsWithoutACapGoOneAtATimeNearTheEnd() {
        warmUp(model);
        var latch = new Latch();
        provider.answer(model, Reply.echo().withAmpleQuota().after(latch));
        api.setQueue(name, "tokenBudget", 50_000);
        api.submitAll(chats(5));

        provider.awaitCalls(model, 2);
        throughout(A_WHILE, () -> assertThat(provider.calls(model)).hasSize(2));
        assertThat(api.awaitWaiting(inGroup, "token_budget").path("detail").asText())
                .contains("no output cap");
        assertTokens(0, 50_000);
        latch.release();

        api.awaitCount(inGroup, "completed", 5);
        assertTokens(50, 0);
    }

    @Test
    void aTaskWithACapIsToldWhenOneWithoutHoldsTheBudget() {
        provider.answer(model, Reply.stall());
        api.setQueue(name, "tokenBudget", 50_000);
        api.submitAll(List.of(chat("open"), capped(1)));
        provider.awaitCalls(model, 1);

        assertThat(api.awaitWaiting(inGroup, "token_budget").path("detail").asText())
                .contains("no output cap");
    }

    @Test
    void aRequestWithoutACapReservesForEachAnswerThatItAsksFor() {
        warmUp(model);
        var latch = new Latch();
        provider.answer(model, Reply.echo().withAmpleQuota().after(latch));
        api.setQueue(name, "tokenBudget", 1_000_000);
        var tasks = chats(5);
        tasks.forEach(task -> task.withObject("/input").put("n", 3));
        api.submitAll(tasks);

        provider.awaitCalls(model, 1 + 2);
        api.awaitWaiting(inGroup, "token_budget");
        assertThat(provider.calls(model)).hasSize(1 + 2);
        latch.release();

        api.awaitCount(inGroup, "completed", 5);
    }

    @Test
    void useFromBeforeTheBudgetCountsAndLiftingItGoesOn() {
        provider.on(model, call -> costing(call, "", 10, CAP));
        api.complete(capped(1));
        api.setQueue(name, "tokenBudget", 2000);
        api.submit(capped(2));
        api.awaitWaiting(inGroup, "token_budget");

        api.put("/api/queues/" + name, object("tokenBudget", null)).expect(200);

        api.await(id(2), "completed");
    }

    @Test
    void aDigestWaitsBetweenItsStepsAndPaysForNoneTwice() {
        String embedder = model + "-embed";
        provider.on(model, call -> costing(call, NOTE, 100, 49_899));
        api.setQueue(name, "tokenBudget", 50_000);
        api.submit(chat(1).put("type", "digest")
                .set(
                        "input",
                        object("text", "Pools should be small.", "chatModel", model, "embeddingModel", embedder)));

        provider.awaitCalls(model, 1);
        api.awaitWaiting(inGroup, "token_budget");
        throughout(A_WHILE, () -> assertThat(provider.calls(embedder)).isEmpty());
        assertThat(api.task(id(1)).at("/waiting/reason").asText()).isEqualTo("token_budget");

        api.setQueue(name, "tokenBudget", 60_000);
        api.await(id(1), "completed");
        assertThat(provider.calls(model)).hasSize(1);
    }

    private ObjectNode capped(int label) {
        ObjectNode task = chat(label);
        task.withObjectProperty("input").put("max_tokens", CAP);
        return task;
    }

    private static Reply costing(Call call, String content, int input, int output) {
        JsonNode usage = object("prompt_tokens", input, "completion_tokens", output, "total_tokens", input + output);
        return Reply.of(200, Echo.chat(call, content).<JsonNode>set("usage", usage))
                .withAmpleQuota();
    }

    private void assertTokens(int used, int reserved) {
        assertThat(api.setQueue(name).properties())
                .containsAll(
                        object("tokensUsed", used, "tokensReserved", reserved).properties());
    }

    private long used() {
        JsonNode total = api.get("/api/usage?" + inQueue).expect(200).at("/items/0");
        return total.path("inputTokens").asLong() + total.path("outputTokens").asLong();
    }
}
