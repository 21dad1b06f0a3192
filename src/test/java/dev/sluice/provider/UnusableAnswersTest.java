package dev.sluice.provider;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of tasks and live calls whose answer has a success status and no use. */
@QuarkusTest
class UnusableAnswersTest extends HttpTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]} | refused
        {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]} | cut_off
        """)
    void anEmptyAnswerIsPaidForOnceAndALiveCallerGetsItAsItIs(String body, String code) {
        provider.answer(model, Reply.of(200, body).withAmpleQuota());

        List<String> tasks = chats(12).stream().map(api::submit).toList();

        assertThat(tasks.stream()
                        .map(task -> api.await(task, "failed").path("errorCode").asText()))
                .containsOnly(code);
        assertThat(provider.calls(model)).hasSize(12);
        Answer relayed =
                api.post("/v1/chat/completions", Client.JSON, text(chat("live").path("input")));
        relayed.expect(200);
        assertThat(relayed.text()).isEqualTo(body);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        200 | {"choices": [{"message": {"content": "Half a"}, "finish_reason": "abort"}]}
        409 | {"error": {"message": "Another hand is on the lever."}}
        429 | {"error": {"code": "resource_unavailable"}}
        """)
    void aPassingFailureIsRetried(int status, String body) {
        Reply failure = Reply.of(status, body).header("x-should-retry", true).header("retry-after-ms", 1);
        provider.answer(model, failure, Reply.echo());

        assertThat(api.complete(chat("Whole."))
                        .at("/result/choices/0/message/content")
                        .asText())
                .isEqualTo("Whole.");
    }

    @Test
    void aResponseInTheBackgroundIsRefused() {
        var task = chat("a").put("type", "responses");
        var input = task.putObject("input").put("model", model).put("input", "a");

        input.put("background", true);
        api.post("/api/tasks", task).expectProblem(400, "input.background");
        input.put("background", false);
        api.complete(task);
    }

    @Test
    void tooFewVectorsAreNoAnswer() {
        provider.answer(model, Reply.of(200, "{\"data\": [{\"embedding\": [1]}]}"));
        JsonNode input = object("model", model, "input", List.of("a", "b"));

        String task = api.submit(object("type", "embeddings", "queue", name, "maxRetries", 0, "input", input));

        assertThat(api.await(task, "failed").path("errorCode").asText()).isEqualTo("invalid_answer");
    }
}
