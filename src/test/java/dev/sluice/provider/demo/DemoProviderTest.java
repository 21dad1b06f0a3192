package dev.sluice.provider.demo;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.embeddings.EmbeddingCreateParams;
import com.openai.models.responses.ResponseCreateParams;
import dev.sluice.model.Endpoint;
import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.testing.Answer;
import dev.sluice.testing.AnthropicSdk;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.Latch;
import io.vertx.core.Vertx;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DemoProviderTest {
    private static final String CHAT = "/v1/chat/completions";

    @AutoClose
    private final Vertx vertx = Vertx.vertx();

    private final AtomicLong clock = new AtomicLong();
    private final Client client = new Client(DemoProvider.start(vertx, clock::get)
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort());

    @AutoClose
    private final OpenAIClient sdk = OpenAIOkHttpClient.builder()
            .baseUrl(client.uri("/v1").toString())
            .apiKey("unused")
            .build();

    @Test
    void aBatchIsAnsweredAfterAWhile() {
        String line = BatchFormat.lineStart(7, Endpoint.CHAT)
                + Bodies.text(Bodies.chatInput("any", "Hello"))
                + BatchFormat.LINE_END;
        String file = client.request()
                .multiPart("file", "in.jsonl", line.getBytes(StandardCharsets.UTF_8))
                .post("/v1/files")
                .path("id");
        String batch = client.send(
                        "POST", "/v1/batches", Client.JSON, BatchFormat.creation(file, Endpoint.CHAT, "mark"))
                .expect(200)
                .path("id")
                .asText();
        assertThat(new BatchFormat.Status(client.get("/v1/batches/" + batch).expect(200)).isFinal())
                .isFalse();

        clock.addAndGet(5000);
        var status = new BatchFormat.Status(client.get("/v1/batches/" + batch).expect(200));
        assertThat(status.isFinal()).isTrue();
        assertThat(BatchFormat.results(client.get("/v1/files/" + status.outputFile() + "/content")
                        .body()))
                .singleElement()
                .satisfies(result -> assertThat(BatchFormat.judge(Endpoint.CHAT, new byte[0], result, 0)
                                .errorCode())
                        .isNull());
        client.delete("/v1/files/" + file).expect(200);
        client.get("/v1/batches/" + batch).expect(404);
    }

    @Test
    void chatSaysItIsSimulatedWholeOrStreamed() {
        var request = ChatCompletionCreateParams.builder()
                .model("any")
                .addUserMessage("Hello 😀")
                .build();

        String whole = sdk.chat()
                .completions()
                .create(request)
                .choices()
                .get(0)
                .message()
                .content()
                .orElseThrow();

        assertThat(whole).contains("simulated", "Hello 😀");
        try (var chunks = sdk.chat().completions().createStreaming(request)) {
            assertThat(chunks.stream()
                            .flatMap(chunk -> chunk.validate().choices().get(0).delta().content().stream())
                            .collect(joining()))
                    .isEqualTo(whole);
        }
    }

    @Test
    void messagesSayItTooWholeOrStreamed() {
        try (var anthropic = new AnthropicSdk(client, "unused")) {
            String whole = anthropic.ask("any").content().get(0).asText().text();
            var streamed = anthropic.stream("any", new Latch());

            assertThat(whole).contains("simulated", "Hi");
            assertThat(streamed.content().get(0).asText().text()).isEqualTo(whole);
            assertThat(streamed.stopReason()).map(Object::toString).contains("end_turn");
            assertThat(streamed.usage().outputTokens()).isPositive();
        }
    }

    @Test
    void responsesSayItTooWholeOrStreamed() {
        var request = ResponseCreateParams.builder().model("any").input("Hello").build();

        var message = sdk.responses().create(request).output().get(0).asMessage();
        String whole = message.content().get(0).asOutputText().text();

        assertThat(whole).contains("simulated", "Hello");
        try (var events = sdk.responses().createStreaming(request)) {
            assertThat(events.stream()
                            .flatMap(event -> event.outputTextDelta().stream())
                            .map(delta -> delta.delta())
                            .collect(joining()))
                    .isEqualTo(whole);
        }
    }

    @Test
    void embeddingsLieNearerForSharedWords() {
        var request = EmbeddingCreateParams.builder()
                .model("any")
                .inputOfArrayOfStrings(List.of("durable queue", "queue that is durable", "lemon cake"))
                .build();

        List<List<Float>> vectors = sdk.embeddings().create(request).data().stream()
                .map(item -> item.embedding())
                .toList();

        assertThat(dot(vectors.get(0), vectors.get(1))).isGreaterThan(dot(vectors.get(0), vectors.get(2)) + 0.3);
        assertThat(sdk.models().list().data())
                .singleElement()
                .matches(model -> model.id().equals("simulated"));
    }

    private static double dot(List<Float> a, List<Float> b) {
        return IntStream.range(0, a.size())
                .mapToDouble(i -> a.get(i) * b.get(i))
                .sum();
    }

    @Test
    void fitsASchemaEvenOneThatRefersToItself() {
        JsonNode schema = parse("""
                {"type": "object", "properties": {"title": {"type": "string"}, "kind": {"enum": ["a", "b"]},
                  "score": {"type": "number"}, "children": {"type": "array", "items": {"$ref": "#"}}}}""");
        JsonNode format = object("type", "json_schema", "json_schema", object("name", "tree", "schema", schema));

        JsonNode answer = client.post(CHAT, chatInput("any", "Trees\nand more").set("response_format", format))
                .expect(200);

        JsonNode value = parse(answer.at("/choices/0/message/content").asText());
        assertThat(value.path("title").asText()).isEqualTo("Simulated: Trees");
        assertThat(value.at("/children/0/kind").asText()).isIn("a", "b");
        assertThat(value.findValues("score")).allMatch(JsonNode::isNumber);
    }

    @Test
    void announcesAndEnforcesItsQuota() {
        JsonNode threeQuarters = chatInput("any", "x".repeat(3 * DemoQuota.TOKENS_PER_MINUTE));

        Answer first = client.post(CHAT, threeQuarters);
        Answer second = client.post(CHAT, threeQuarters);
        clock.addAndGet(Long.parseLong(second.header("retry-after-ms")));
        Answer third = client.post(CHAT, threeQuarters);

        assertThat(List.of(first.status(), second.status(), third.status())).containsExactly(200, 429, 200);
        assertThat(second.header("retry-after")).isEqualTo("30");
        assertThat(List.of("limit", "remaining", "reset"))
                .map(fact -> first.header("x-ratelimit-" + fact + "-requests") + " "
                        + first.header("x-ratelimit-" + fact + "-tokens"))
                .containsExactly("300 400000", "299 100000", "200ms 45000ms");
    }

    @Test
    void refusesWhatAProviderWould() {
        assertThat(client.post(CHAT, Client.JSON, "{oops")
                        .expect(400)
                        .at("/error/message")
                        .asText())
                .contains("messages");
        client.post("/v1/embeddings", object("model", "any", "input", "a", "dimensions", 0))
                .expect(400);
        client.get("/v1/unknown").expect(404);
    }
}
