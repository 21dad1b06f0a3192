package dev.sluice.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Client.taskPath;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cases that wait for a retry run side by side, each on a model of its own, so that their waits overlap. */
@QuarkusTest
class RetryTest extends HttpTest {
    /** What a busy machine may add to a wait. */
    private static final Duration SLACK = ofMillis(1500);

    @Test
    void aLoneTaskThatAlwaysFailsSendsFourRequestsWhileOthersUseThePermit() {
        api.setQueue(name, "concurrency", 1);
        List<Integer> statuses = List.of(429, 500);
        for (int status : statuses) {
            provider.answer(model + status, Reply.error(status, "trouble", "Not now."));
            api.submit(chat(model + status, status));
        }
        statuses.forEach(status -> provider.awaitCalls(model + status, 3));

        JsonNode other = api.complete(chat("other"));
        JsonNode backingOff = api.task(id(500));
        assertThat(backingOff.path("status").asText()).isEqualTo("queued");
        assertThat(backingOff.at("/waiting/reason").asText()).isEqualTo("retry");

        for (int status : statuses) {
            JsonNode task = api.await(id(status), "failed");
            assertThat(task.path("error").asText()).contains("Not now.");
            assertThat(task.path("attempts").asInt()).isEqualTo(4);
            assertThat(each(api.requests(id(status)), "status")).hasSize(4).containsOnly(String.valueOf(status));
            List<Call> calls = provider.calls(model + status);
            assertThat(calls).hasSize(4);
            for (int retry = 1; retry <= 3; retry++) {
                Duration wait = ofSeconds(1L << (retry - 1));
                assertThat(calls.get(retry).since(calls.get(retry - 1)))
                        .as("wait before retry %d after a %d", retry, status)
                        .isBetween(wait, wait.plus(wait.dividedBy(4)).plus(SLACK));
            }
            assertThat(instant(other, "finishedAt")).isBefore(calls.get(3).arrivedAt());
        }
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
    void retryAfterIsHonouredInAllItsForms() {
        Instant inFourSeconds = Instant.now().plusSeconds(4).truncatedTo(ChronoUnit.SECONDS);
        String date = DateTimeFormatter.RFC_1123_DATE_TIME.format(inFourSeconds.atOffset(ZoneOffset.UTC));
        Map<String, Reply> hints = Map.of(
                "seconds", refusal().header("Retry-After", 2),
                "millis", refusal().header("retry-after-ms", 2000),
                "date", refusal().header("Retry-After", date),
                "overload", Reply.error(503, "overloaded", "Busy.").header("Retry-After", 2));

        failOnce(hints);

        for (String form : hints.keySet()) {
            List<Call> calls = provider.calls(model + form);
            Duration asked = form.equals("date")
                    ? Duration.between(calls.get(0).arrivedAt().truncatedTo(ChronoUnit.MILLIS), inFourSeconds)
                    : ofSeconds(2);
            assertThat(calls.get(1).since(calls.get(0)))
                    .as(form)
                    .isBetween(asked, ofSeconds(5).plus(SLACK));
        }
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
    void aTimedOutRequestIsRetried() {
        provider.answer(model, Reply.stall(), Reply.echo());

        assertThat(api.complete(chat("a").put("timeout", 1)).path("attempts").asInt())
                .isEqualTo(2);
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

    private static Reply refusal() {
        return Reply.error(429, "rate_limit_exceeded", "Rate limit reached.");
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
