package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Client.taskPath;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What is kept of an answer that was cut short or of no use. */
@QuarkusTest
class AnswersTest extends HttpTest {
    private static final List<String> REASONS = List.of("stop", "tool_calls", "length", "content_filter");

    @Test
    void aTaskSaysWhyItsAnswerEndedAndIsListedAndCountedByThat() {
        provider.on(model, AnswersTest::endingAsPrompted);
        api.submitAll(REASONS.stream().map(this::chat).toList());
        api.submit(chat("later").put("notBefore", "2999-01-01T00:00:00Z"));
        api.awaitCount(inGroup, "completed", 4);

        for (String reason : REASONS) {
            assertThat(api.task(id(reason)).path("finishReason").asText()).isEqualTo(reason);
            assertThat(api.ids(inGroup + "&finishReason=" + reason)).containsExactly(id(reason));
            assertThat(api.ids(inQueue + "&order=newest&finishReason=" + reason))
                    .containsExactly(id(reason));
        }
        assertThat(api.task(id("later")).path("finishReason").isNull()).isTrue();
        assertThat(api.ids(inGroup + "&status=queued&finishReason=length")).isEmpty();
        api.get("/api/tasks?finishReason=none").expectProblem(400, "finishReason");
        assertIncomplete(2);

        api.post("/api/tasks?replace=true&wait=30", chat("stop").put("id", id("length")));
        assertIncomplete(1);
        assertThat(api.delete(taskPath(id("content_filter"))).status()).isEqualTo(204);
        assertIncomplete(0);
    }

    @Test
    void embeddingsHaveNoFinishReason() {
        JsonNode task =
                api.complete(chat(1).put("type", "embeddings").set("input", object("model", model, "input", "a")));

        assertThat(task.path("finishReason").isNull()).isTrue();
    }

    @Test
    void aTaskThatItsAnswerFailedKeepsItUntilARetry() {
        JsonNode answer = object("id", "kept", "choices", List.of());
        provider.answer(model, Reply.of(200, answer), Reply.echo());

        JsonNode failed = api.await(api.submit(chat(1).put("maxRetries", 0)), "failed");

        assertThat(failed.path("result")).isEqualTo(answer);
        assertThat(failed.path("finishReason").isNull()).isTrue();
        api.setQueue(name, "paused", true);
        assertThat(api.retry(id(1)).path("result").isNull()).isTrue();
        api.setQueue(name, "paused", false);
        assertThat(api.await(id(1), "completed").at("/result/choices")).hasSize(1);
    }

    @Test
    void anAnswerThatIsNoJsonIsNoResult() {
        provider.answer(model, Reply.of(200, "<html>Sign in to the hotel's network</html>"));

        assertThat(api.await(api.submit(chat(1).put("maxRetries", 0)), "failed")
                        .path("result")
                        .isNull())
                .isTrue();
    }

    @Test
    void theLedgerKeepsTheWordsOfAFailureThatARetryPutRight() {
        provider.answer(
                model, Reply.error(500, "oops", "The shard \0 fell over.").header("retry-after-ms", 1), Reply.echo());

        api.complete(chat(1));

        JsonNode requests = api.requests(id(1));
        assertThat(each(requests, "outcome")).containsExactly("provider_error", "ok");
        assertThat(requests.at("/0/error").asText()).contains("The shard", "fell over.");
        assertThat(requests.at("/1/error").isNull()).isTrue();
    }

    private void assertIncomplete(int tasks) {
        JsonNode listed = api.get("/api/groups?" + inQueue).expect(200).at("/items/0");
        assertThat(Stream.of(api.snapshot(inGroup), api.snapshot(inQueue), listed))
                .allSatisfy(counts ->
                        assertThat(counts.path("incomplete").asInt(-1)).isEqualTo(tasks));
    }

    private static Reply endingAsPrompted(Call call) {
        ObjectNode answer = Echo.chat(call, "It began");
        answer.withObject("/choices/0").put("finish_reason", call.prompt());
        return Reply.of(200, answer).withAmpleQuota();
    }
}
