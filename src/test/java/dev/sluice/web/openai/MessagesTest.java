package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.errors.AnthropicServiceException;
import com.anthropic.models.messages.Message;
import com.anthropic.models.messages.StopReason;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.AnthropicSdk;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Anthropic's Messages API: relayed for its own SDK, and as a type of task. */
@QuarkusTest
class MessagesTest extends HttpTest {
    private static final String ROUTE = "/v1/messages";
    private static final String MESSAGE = """
            {"id":"msg_1","type":"message","role":"assistant","model":"m","content":[%s],"stop_reason":%s,\
            "stop_sequence":null,"usage":{"input_tokens":50,"cache_read_input_tokens":2000,\
            "cache_creation_input_tokens":300,"output_tokens":1}}""";
    private static final String HELLO = MESSAGE.formatted("{\"type\":\"text\",\"text\":\"Hello\"}", "\"end_turn\"");
    private static final String OVERLOADED = """
            {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"},"request_id":"req_9"}""";
    private static final List<String> OPENING = List.of(
            "{\"type\":\"message_start\",\"message\":" + MESSAGE.formatted("", "null") + "}",
            "{\"type\":\"content_block_start\",\"index\":0,\"content_block\":{\"type\":\"text\",\"text\":\"\"}}",
            "{\"type\":\"ping\"}",
            "{\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"Hello\"}}");

    private AnthropicSdk anthropic;

    @BeforeEach
    void connect() {
        anthropic = new AnthropicSdk(api, "callers-own");
    }

    @AfterEach
    void disconnect() {
        anthropic.close();
    }

    private ObjectNode input(String prompt) {
        return chatInput(model, prompt).put("max_tokens", 100);
    }

    private ObjectNode task(String label) {
        return chat(label).put("type", "messages").set("input", input(label));
    }

    private static Reply streamOf(String... closing) {
        return Reply.chunks(call -> Stream.concat(OPENING.stream(), Stream.of(closing))
                .map(data -> "event: %s\ndata: %s\n\n"
                        .formatted(Bodies.parse(data).path("type").asText(), data)));
    }

    private void awaitUsage(int input, int cached, int output) {
        eventually(() -> assertThat(List.of("inputTokens", "cachedTokens", "outputTokens"))
                .map(api.usageOf(model)::path)
                .map(JsonNode::asInt)
                .containsExactly(input, cached, output));
    }

    @Test
    void theSdkGetsItsAnswerAndTheInputCountsCachedTokens() {
        provider.answer(model, Reply.of(200, HELLO).header("request-id", "req_7"));

        try (var answer = anthropic.client.messages().withRawResponse().create(AnthropicSdk.asking(model))) {
            assertThat(answer.parse().content().get(0).asText().text()).isEqualTo("Hello");
            assertThat(answer.requestId()).contains("req_7");
        }

        Call call = provider.calls(model).get(0);
        assertThat(call.uri()).isEqualTo(ROUTE);
        assertThat(call.header("x-api-key")).isEqualTo(SharedService.keyOf("default"));
        assertThat(call.header("authorization")).isNull();
        assertThat(call.header("anthropic-beta")).isEqualTo("novel-2031-01-01");
        awaitUsage(2350, 2000, 1);
    }

    @Test
    void theCallersVersionAndBytesPassAndTheLimitsComeBack() {
        provider.answer(
                model,
                Reply.of(200, HELLO)
                        .header("anthropic-ratelimit-input-tokens-limit", 9000)
                        .header("anthropic-organization-id", "ours"));
        String request = "{\"model\": \"" + model + "\",\n\"novel\": 1.10}";

        Answer answer = api.with("anthropic-version", "2031-01-01").post(ROUTE + "?beta=true", Client.JSON, request);

        assertThat(provider.calls(model).get(0).text()).isEqualTo(request);
        assertThat(provider.calls(model).get(0).header("anthropic-version")).isEqualTo("2031-01-01");
        assertThat(answer.text()).isEqualTo(HELLO);
        assertThat(answer.header("anthropic-ratelimit-input-tokens-limit")).isEqualTo("9000");
        assertThat(answer.header("anthropic-organization-id")).isNull();
    }

    @Test
    void aStreamComesAsItIsWrittenAndItsLaterCountsReplaceTheEarlier() {
        var begun = new Latch();
        String delta = """
                {"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_sequence":null},\
                "usage":{"input_tokens":70,"cache_read_input_tokens":null,"output_tokens":15}}""";
        provider.answer(
                model,
                streamOf("{\"type\":\"content_block_stop\",\"index\":0}", delta, "{\"type\":\"message_stop\"}")
                        .restAfter(begun));

        Message message = anthropic.stream(model, begun);

        assertThat(message.content().get(0).asText().text()).isEqualTo("Hello");
        assertThat(message.stopReason()).contains(StopReason.MAX_TOKENS);
        assertThat(provider.calls(model).get(0).json().has("stream_options")).isFalse();
        awaitUsage(2370, 2000, 15);
    }

    @Test
    void aStreamThatFailsOrStopsShortIsNotTakenForWhole() {
        var begun = new Latch();
        provider.answer(model, streamOf(OVERLOADED), streamOf().restAfter(begun));

        assertThatThrownBy(() -> anthropic.stream(model, new Latch())).hasMessageContaining("overloaded_error");
        assertThatThrownBy(() -> anthropic.stream(model, begun)).hasRootCauseInstanceOf(IOException.class);
    }

    @Test
    void theProvidersErrorsPassAndSluicesOwnHaveTheSameShape() {
        provider.answer(model, Reply.of(529, OVERLOADED));

        assertThat(api.post(ROUTE, input("Hi")).expect(529)).isEqualTo(Bodies.parse(OVERLOADED));
        assertThatThrownBy(() -> anthropic.ask("unrouted"))
                .isInstanceOfSatisfying(AnthropicServiceException.class, refusal -> {
                    JsonNode body = refusal.body().convert(JsonNode.class);
                    assertThat(refusal.statusCode()).isEqualTo(400);
                    assertThat(body.path("type").asText()).isEqualTo("error");
                    assertThat(body.at("/error/type").asText()).isEqualTo("invalid_request_error");
                    assertThat(body.at("/error/message").asText()).contains("unrouted");
                });
        assertThat(api.post(ROUTE + "/batches").expect(404).at("/error/type").asText())
                .isEqualTo("not_found_error");
    }

    @Test
    void aTaskIsRetriedThroughOverloadAndKeepsTheWholeAnswer() {
        provider.answer(model, Reply.of(529, OVERLOADED).header("retry-after-ms", 1), Reply.of(200, HELLO));

        JsonNode done = api.complete(task("one"));

        assertThat(done.path("result")).isEqualTo(Bodies.parse(HELLO));
        assertThat(done.path("finishReason").asText()).isEqualTo("stop");
        assertThat(done.at("/usage/inputTokens").asInt()).isEqualTo(2350);
        assertThat(provider.calls(model)).allSatisfy(call -> {
            assertThat(call.path()).isEqualTo(ROUTE);
            assertThat(call.header("anthropic-version")).isEqualTo("2023-06-01");
            assertThat(call.json().has("max_tokens")).isTrue();
        });
    }

    @Test
    void aTaskThatCouldNotCompleteIsRefused() {
        ObjectNode task = task("bad");
        api.post("/api/tasks", task.set("input", chatInput(model, "Hi"))).expectProblem(400, "input.max_tokens");
        api.post("/api/tasks", task.set("input", input("Hi").put("stream", true)))
                .expectProblem(400, "input.stream");
    }

    @Test
    void aBulkRequestTakesMessagesInEveryFormOfLine() {
        provider.answer(model, Reply.of(200, HELLO));
        String bulk = "/api/tasks/bulk?" + inQueue + "&" + inGroup;

        api.post(bulk, Client.JSON_LINES, lines(List.of(task("own"), object("url", ROUTE, "body", input("url")))))
                .expect(202);
        api.post(
                        bulk + "&type=messages",
                        Client.JSON_LINES,
                        lines(List.of(input("bare"), object("body", input("body")))))
                .expect(202);

        api.awaitCount(inGroup, "completed", 4);
        assertThat(provider.calls(model)).extracting(Call::path).containsOnly(ROUTE);
    }
}
