package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Bodies.text;
import static dev.sluice.testing.Client.JSON;
import static dev.sluice.testing.Client.taskPath;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import dev.sluice.testing.SseReader;
import io.quarkus.test.junit.QuarkusTest;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@QuarkusTest
class TasksTest extends HttpTest {
    private static final String AWKWARD = "nul \0 lone \ud83d emoji \ud83d\ude00 breaks \n\r\n\u2028 \"quoted\" \\ 汉字";

    @Test
    void aChatTaskIsAcknowledgedAndThenReadBackWithItsAnswer() {
        ObjectNode sent = chat("hello").put("title", "A greeting").put("priority", 2);
        JsonNode accepted = api.post("/api/tasks", sent).expect(202);
        assertThat(accepted.path("id").asText()).isEqualTo(id("hello"));

        JsonNode task = api.await(id("hello"), "completed");
        sent.properties().forEach(field -> assertThat(task.get(field.getKey())).isEqualTo(field.getValue()));
        assertThat(said(task)).isEqualTo("hello");
        assertThat(task.path("attempts").asInt()).isEqualTo(1);
        assertThat(task.at("/usage/inputTokens").asInt()).isEqualTo(Echo.INPUT_TOKENS);
        assertThat(task.at("/usage/outputTokens").asInt()).isEqualTo(Echo.OUTPUT_TOKENS);
        assertThat(task.path("duration").asLong(-1)).isNotNegative();
        assertThat(instant(task, "startedAt")).isBetween(instant(task, "addedAt"), instant(task, "finishedAt"));
        assertThat(task.hasNonNull("error") || task.hasNonNull("waiting")).isFalse();

        assertThat(provider.calls(model)).singleElement().satisfies(call -> {
            assertThat(call.path()).isEqualTo("/v1/chat/completions");
            assertThat(call.header("Authorization")).isEqualTo("Bearer " + SharedService.keyOf("default"));
        });
    }

    @Test
    void onlyTypeAndInputAreRequired() {
        JsonNode task = api.complete(chatTask(model, "bare"));

        assertThat(task.path("id").asText()).isNotBlank();
        assertThat(task.path("title")).isEqualTo(task.path("id"));
        assertThat(task.path("queue").asText()).isEqualTo("default");
        assertThat(task.hasNonNull("group")).isFalse();
        assertThat(task.path("priority").asInt(-1)).isZero();
        assertThat(task.path("maxRetries").asInt()).isEqualTo(3);
        assertThat(task.path("timeout").asInt()).isEqualTo(600);
    }

    @ParameterizedTest
    @CsvSource({"embeddings, /result/data/0/embedding/7", "responses, /result/output/0/content/0/text"})
    void otherTypesGoToTheirOwnEndpoints(String type, String answer) {
        JsonNode task = api.complete(chat("a").put("type", type).set("input", object("model", model, "input", "hi")));

        assertThat(task.at(answer).isValueNode()).isTrue();
        assertThat(task.at("/usage/inputTokens").asInt()).isEqualTo(Echo.INPUT_TOKENS);
        assertThat(provider.calls(model)).extracting(Call::path).containsExactly("/v1/" + type);
    }

    @Test
    void everyFieldAndEveryDigitIsKeptBothWays() {
        String unknown = "\"x_vendor\":{\"seed\":12345678901234567890123,\"p\":0.10000000000000000555,\"none\":null}";
        provider.answer(model, Reply.of(200, "{\"choices\":[{\"message\":{\"content\":\"ok\"}}]," + unknown + "}"));
        String body = text(chat("a")).replace("\"messages\"", unknown + ",\"messages\"");

        api.post("/api/tasks", JSON, body).expect(202);
        api.await(id("a"), "completed");

        Call call = provider.calls(model).get(0);
        assertThat(call.json()).isEqualTo(parse(body).path("input"));
        assertThat(call.text()).contains(unknown);
        assertThat(api.get(taskPath(id("a"))).text().split(Pattern.quote(unknown), -1))
                .as("once in the input and once in the result")
                .hasSize(3);
    }

    @Test
    void awkwardTextSurvivesInPromptsAnswersAndTitles() {
        JsonNode task = api.complete(chat("a").put("title", AWKWARD).set("input", chatInput(model, AWKWARD)));

        assertThat(provider.prompts(model)).containsExactly(AWKWARD);
        assertThat(task.at("/input/messages/0/content").asText()).isEqualTo(AWKWARD);
        assertThat(said(task)).isEqualTo(AWKWARD);
        assertThat(task.path("title").asText()).isEqualTo(AWKWARD);
        assertThat(each(api.snapshot(inGroup).path("tasks"), "title")).containsExactly(AWKWARD);
    }

    @Test
    void awkwardTextSurvivesInErrors() {
        provider.answer(model, Reply.error(400, "invalid_request_error", AWKWARD));

        JsonNode task = api.await(api.submit(chat("a")), "failed");

        assertThat(task.path("error").asText()).contains(AWKWARD);
        assertThat(api.snapshot(inGroup).at("/tasks/0/error")).isEqualTo(task.path("error"));
        try (SseReader events = api.stream("/api/events?after=0&" + inGroup)) {
            assertThat(events.next(3).get(2).json().path("error")).isEqualTo(task.path("error"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/b?c#d", "50% + more; x=1", "汉字 \ud83d\ude00", "o'brien \"--\" \\"})
    void idsAndGroupsAreJustText(String label) {
        String group = name + label;
        JsonNode task = api.complete(chat(label).put("group", group));

        assertThat(task.path("id").asText()).isEqualTo(id(label));
        assertThat(api.ids("group=" + URLEncoder.encode(group, UTF_8))).containsExactly(id(label));
    }

    @Test
    void aTaskOfManyMegabytesGoesThroughWhole() {
        String prompt = "0123456789abcde ".repeat(750_000);
        provider.answer(model, Reply.saying("read"));

        api.complete(chat("a").set("input", chatInput(model, prompt)));

        assertThat(provider.prompts(model).get(0).equals(prompt)).isTrue();
    }

    @Test
    void submittingWithWaitAnswersWithTheFinishedTask() {
        assertThat(said(api.post("/api/tasks?wait=60", chat("a")).expect(202))).isEqualTo("a");
    }

    @Test
    void aWaitThatRunsOutAnswersWithTheTaskAsItStands() {
        provider.answer(model, Reply.stall());
        String id = api.submit(chat("a"));
        provider.awaitCalls(model, 1);

        Instant asked = Instant.now();
        JsonNode task = api.get(taskPath(id) + "?wait=1").expect(200);

        assertThat(Duration.between(asked, Instant.now())).isGreaterThan(ofMillis(950));
        assertThat(task.path("status").asText()).isEqualTo("processing");
        assertThat(task.hasNonNull("finishedAt")).isFalse();
    }

    @Test
    void aRequestIsInTheLedgerBeforeItIsAnsweredAndThenGetsItsOutcome() {
        var latch = new Latch();
        provider.answer(model, Reply.echo().header("x-request-id", "req_abc").after(latch));
        String id = api.submit(chat("a"));
        Call call = provider.awaitCalls(model, 1).get(0);

        assertThat(api.requests(id)).hasSize(1);
        latch.release();
        api.await(id, "completed");

        assertThat(api.requests(id)).singleElement().satisfies(request -> {
            assertThat(request.path("provider").asText()).isEqualTo("default");
            assertThat(request.path("model").asText()).isEqualTo(model);
            assertThat(request.path("step").asText()).isNotBlank();
            assertThat(instant(request, "sentAt")).isBeforeOrEqualTo(call.arrivedAt());
            assertThat(request.path("duration").asLong(-1)).isNotNegative();
            assertThat(request.path("status").asInt()).isEqualTo(200);
            assertThat(request.path("outcome").asText()).isEqualTo("ok");
            assertThat(request.at("/usage/outputTokens").asInt()).isEqualTo(Echo.OUTPUT_TOKENS);
            assertThat(request.path("providerRequestId").asText()).isEqualTo("req_abc");
        });
    }

    @Test
    void anUnknownTaskIsNotFoundOnEveryRoute() {
        String path = taskPath(id("missing"));

        api.get(path).expectProblem(404, id("missing"));
        api.get(path + "?wait=60").expectProblem(404);
        api.get(path + "/requests").expectProblem(404);
        api.post(path + "/cancel").expectProblem(404);
        api.post(path + "/retry").expectProblem(404);
    }
}
