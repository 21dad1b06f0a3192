package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Client.taskPath;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cases that wait for a retry run side by side, each on a model of its own, so that their waits overlap. */
@QuarkusTest
class RetryTest extends HttpTest {

    /** WaitsOnTheClockTest has the waits exactly. Here it is fault tolerance itself that waits and calls again. */
    @Test
    void aLoneTaskThatAlwaysFailsSendsFourRequests() {
        List<Integer> statuses = List.of(429, 500);
        for (int status : statuses) {
            provider.answer(
                    model + status, Reply.error(status, "trouble", "Not now.").header("retry-after-ms", 100));
            api.submit(chat(model + status, status));
        }

        for (int status : statuses) {
            JsonNode task = api.await(id(status), "failed");
            assertThat(task.path("error").asText()).contains("Not now.");
            assertThat(task.path("attempts").asInt()).isEqualTo(4);
            assertThat(each(api.requests(id(status)), "status")).hasSize(4).containsOnly(String.valueOf(status));
            List<Call> calls = provider.calls(model + status);
            assertThat(calls).hasSize(4);
            assertThat(calls.get(3).since(calls.get(0))).isGreaterThanOrEqualTo(ofMillis(300));
        }
    }

    @Test
    void aTaskInBackOffIsQueuedAndSaysWhy() {
        provider.answer(model, Reply.error(500, "trouble", "Not now.").header("Retry-After", 25));
        api.setQueue(name, "concurrency", 1);
        api.submit(chat("a"));

        api.complete(chat(model + "-other", "other"));

        assertThat(api.status(id("a"))).isEqualTo("queued");
        assertThat(api.task(id("a")).at("/waiting/reason").asText()).isEqualTo("retry");
    }

    @ParameterizedTest
    @CsvSource({
        "400, invalid_request_error, 'Line 429 is malformed: rate limit field'",
        "403, moderation, This prompt was flagged",
        "422, invalid_request_error, Extra inputs are not permitted",
        "429, rate_limit_exceeded, 'Request too large for it on tokens per min (TPM): Limit 30000, Requested 50000.'"
    })
    void aFaultOfTheRequestFailsAtOnceWithTheProvidersMessage(int status, String code, String message) {
        provider.answer(model, Reply.error(status, code, message), Reply.echo());

        JsonNode task = api.await(api.submit(chat("a")), "failed");

        assertThat(task.path("error").asText()).contains(message);
        assertThat(task.path("errorCode").asText()).isNotBlank();
        api.complete(chat("b"));
        assertThat(provider.prompts(model)).containsExactly("a", "b");
    }

    @Test
    void aBrokenAnswerIsRetriedAndNeverTakenForAResult() {
        failOnce(Map.of(
                "reset", Reply.reset(),
                "cut", Reply.of(200, "{\"choices\":[").thenReset(),
                "truncated", Reply.of(200, "{\"choices\":["),
                "html", Reply.of(200, "<html>Welcome</html>"),
                "blank", Reply.of(200, "\n\n"),
                "error-in-200", Reply.of(200, object("error", object("code", 429, "message", "Slow down."))),
                "408", Reply.of(408, ""),
                "502", Reply.of(502, "<html>Bad Gateway</html>")));
    }

    @Test
    void withNoRetriesARequestThatMayHaveBeenProcessedIsNotSentAgain() {
        provider.answer(model, Reply.reset(), Reply.echo());

        api.await(api.submit(chat("a").put("maxRetries", 0)), "failed");

        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void aRedirectIsNotFollowed() {
        provider.answer(model, Reply.of(307, "").header("Location", provider.url("/elsewhere/chat/completions")));

        api.await(api.submit(chat("a").put("maxRetries", 0)), "failed");

        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void aFailedTaskThatIsRetriedByHandGetsItsRetriesAgain() {
        Reply failure = Reply.error(500, "server_error", "Oops.").header("retry-after-ms", 20);
        provider.answer(model, failure, failure, failure, Reply.echo());
        String id = api.submit(chat("a").put("maxRetries", 1));
        assertThat(api.await(id, "failed").path("attempts").asInt()).isEqualTo(2);

        api.retry(id);

        JsonNode task = api.await(id, "completed");
        assertThat(task.hasNonNull("error") || task.hasNonNull("errorCode")).isFalse();
        assertThat(each(api.requests(id), "status")).containsExactly("500", "500", "500", "200");
        assertThat(api.snapshot(inGroup).path("failed").asInt()).isZero();
    }

    @Test
    void aCompletedTaskCannotBeRetried() {
        JsonNode task = api.complete(chat("a"));

        api.post(taskPath(id("a")) + "/retry").expectProblem(409);

        assertThat(api.task(id("a"))).isEqualTo(task);
    }

    /** Runs a task for each first reply, and checks that its second request brings the answer. */
    private void failOnce(Map<String, Reply> firstReplies) {
        firstReplies.forEach((label, reply) -> provider.answer(model + label, reply, Reply.echo()));
        api.submitAll(firstReplies.keySet().stream()
                .map(label -> chat(model + label, label))
                .toList());
        for (String label : firstReplies.keySet()) {
            assertThat(said(api.await(id(label), "completed"))).isEqualTo(label);
            assertThat(provider.calls(model + label)).as(label).hasSize(2);
            assertThat(api.requests(id(label))).as(label).hasSize(2);
        }
    }
}
