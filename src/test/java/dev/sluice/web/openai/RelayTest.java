package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.InternalServerException;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.embeddings.EmbeddingCreateParams;
import com.openai.models.responses.ResponseCreateParams;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@QuarkusTest
class RelayTest extends HttpTest {
    private static final String CHAT = "/v1/chat/completions";
    private static final String CHUNK = """
            {"id":"c","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":"%s"}}]}""";

    private OpenAIClient openAi;

    @BeforeEach
    void connect() {
        openAi = OpenAIOkHttpClient.builder()
                .baseUrl(api.uri("/v1").toString())
                .apiKey("callers-own")
                .build();
    }

    @AfterEach
    void disconnect() {
        openAi.close();
    }

    private static ChatCompletionCreateParams asking(String model, String prompt) {
        return ChatCompletionCreateParams.builder()
                .model(model)
                .addUserMessage(prompt)
                .build();
    }

    /** Sends a request and reads nothing. */
    private Socket postAndWait(JsonNode body) throws IOException {
        String json = Bodies.text(body);
        var socket = new Socket(api.uri("/").getHost(), api.uri("/").getPort());
        socket.getOutputStream()
                .write("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
                        .formatted(CHAT, json.length(), json)
                        .getBytes(StandardCharsets.UTF_8));
        return socket;
    }

    @Test
    void theOfficialClientWorksUnchangedAndItsCallsAreCountedButNotStored() {
        var completion = openAi.chat().completions().create(asking(model, "hello"));
        var embedding = openAi.embeddings()
                .create(EmbeddingCreateParams.builder()
                        .model(model)
                        .input("text")
                        .build());
        var response = openAi.responses()
                .create(ResponseCreateParams.builder().model(model).input("hi").build());

        assertThat(completion.choices().get(0).message().content().orElseThrow())
                .contains("hello");
        assertThat(embedding.data().get(0).embedding()).isNotEmpty();
        assertThat(response.output()).isNotEmpty();
        assertThat(provider.calls(model))
                .extracting(call -> call.header("Authorization"))
                .containsOnly("Bearer " + SharedService.keyOf("default"));
        eventually(() -> assertThat(api.usageOf(model).path("requests").asInt()).isEqualTo(3));
        assertThat(api.usageOf(model).path("inputTokens").asInt()).isPositive();
        assertThat(api.list(inQueue)).isEmpty();
    }

    @Test
    void modelsAreThoseThatSluiceWouldRoute() {
        provider.on(call -> call.method().equals("GET"), call -> Reply.of(200, """
                        {"object":"list","data":[{"id":"default-a","object":"model","created":1,"owned_by":"x"},
                         {"id":"unrouted","object":"model","created":1,"owned_by":"x"}]}"""));
        assertThat(openAi.models().list().data())
                .extracting(found -> found.id())
                .containsExactly("default-a");
    }

    @Test
    void modelsComeFromABareArrayAndDoNotWaitForAProviderThatHangs() {
        var once = new AtomicBoolean(true);
        provider.on(call -> call.method().equals("GET"), call -> Reply.of(200, "[{\"id\":\"default-b\"}]"));
        provider.on(call -> call.path().equals("/spare/v1/models") && once.getAndSet(false), call -> Reply.stall());

        assertThat(openAi.models().list().data())
                .extracting(found -> found.id())
                .containsExactly("default-b");
    }

    @Test
    void bodiesPassByteForByte() {
        String request =
                "{\"model\": \"" + model + "\",\n \"messages\": [], \"novel\": 1.10, \"odd\": \"\\u0000\\ud800\"}";
        String answer = "{\"choices\": [{\"message\": {\"content\": \"\\ud800\"}}],\n \"novel\": 1e3}";
        provider.answer(
                model, Reply.of(200, answer).header("x-request-id", "req-1").header("set-cookie", "a=b"));

        Answer relayed = api.post(CHAT, Client.JSON, request);

        assertThat(provider.calls(model).get(0).text()).isEqualTo(request);
        assertThat(relayed.text()).isEqualTo(answer);
        assertThat(relayed.header("x-request-id")).isEqualTo("req-1");
        assertThat(relayed.header("set-cookie")).isNull();
    }

    @Test
    void chunksArePassedOnAsTheyComeAndTheirUsageIsCounted() {
        var rest = new Latch();
        String usage = """
                {"id":"c","object":"chat.completion.chunk","created":1,"model":"m","choices":[],\
                "usage":{"prompt_tokens":7,"completion_tokens":5,"total_tokens":12}}""";
        provider.answer(
                model,
                Reply.events(List.of(CHUNK.formatted("one"), CHUNK.formatted("two"), usage, "[DONE]"))
                        .restAfter(rest));

        try (var stream = openAi.chat().completions().createStreaming(asking(model, "go"))) {
            // The provider sends the rest only once the first has arrived.
            String text = stream.stream()
                    .peek(chunk -> rest.release())
                    .flatMap(chunk -> chunk.choices().stream())
                    .flatMap(choice -> choice.delta().content().stream())
                    .collect(Collectors.joining());
            assertThat(text).isEqualTo("onetwo");
        }
        eventually(() ->
                assertThat(api.usageOf(model).path("outputTokens").asInt()).isEqualTo(5));
    }

    @Test
    void aStreamThatBreaksIsNotTakenForWhole() {
        var begun = new Latch();
        provider.answer(
                model,
                Reply.events(List.of(CHUNK.formatted("one"))).restAfter(begun).thenReset());
        assertThatThrownBy(() -> {
                    try (var stream = openAi.chat().completions().createStreaming(asking(model, "go"))) {
                        stream.stream().forEach(chunk -> begun.release());
                    }
                })
                .hasRootCauseInstanceOf(IOException.class);
    }

    @Test
    void aCallerWhoStopsReadingStopsTheProvider() throws IOException {
        String frame = "data: " + CHUNK.formatted("x".repeat(16_000)) + "\n\n";
        provider.answer(
                model, Reply.chunks(call -> Stream.generate(() -> frame)).header("Content-Type", "text/event-stream"));
        Call call;
        try (Socket caller = postAndWait(chatInput(model, "go").put("stream", true))) {
            call = provider.awaitCalls(model, 1).get(0);
            eventually(() -> {
                int sent = call.chunksSent();
                assertThat(sent).isPositive();
                throughout(
                        Duration.ofMillis(500),
                        () -> assertThat(call.chunksSent()).isEqualTo(sent));
            });
            assertThat(caller.isClosed() || call.closedEarly()).isFalse();
        }
        eventually(() -> assertThat(call.closedEarly()).isTrue());
    }

    @Test
    void hangingUpAbortsTheRequest() throws IOException {
        provider.answer(model, Reply.stall());
        Socket caller = postAndWait(chatInput(model, "go"));
        Call call = provider.awaitCalls(model, 1).get(0);
        caller.close();
        eventually(() -> assertThat(call.closedEarly()).isTrue());
    }

    @Test
    void theClientsRetriesAreTheOnlyOnes() {
        provider.answer(model, Reply.error(500, "server_error", "Oops."));
        assertThatThrownBy(() -> openAi.chat().completions().create(asking(model, "go")))
                .isInstanceOf(InternalServerException.class)
                .hasMessageContaining("Oops.");
        assertThat(provider.calls(model)).hasSize(3);
    }

    @Test
    void anErrorInsideA200IsAnError() {
        provider.answer(model, Reply.of(200, "{\"error\":{\"code\":429,\"message\":\"Slow down.\"}}"));
        assertThat(api.post(CHAT, chatInput(model, "go"))
                        .expect(429)
                        .at("/error/message")
                        .asText())
                .contains("Slow down.");
    }

    @Test
    void badRequestsAreRefusedInOpenAisShape() {
        assertThat(api.post(CHAT, chatInput("unrouted", "go"))
                        .expect(400)
                        .at("/error/param")
                        .asText())
                .isEqualTo("model");
        assertThat(api.post(CHAT, Client.JSON, "{\"model\":")
                        .expect(400)
                        .at("/error/type")
                        .asText())
                .isEqualTo("invalid_request_error");
        assertThat(api.post("/v1/nothing").expect(404).has("error")).isTrue();
    }

    @Test
    void aCallThatWouldWaitOverAMinuteIsToldWhenToReturn() {
        provider.answer(
                model,
                Reply.echo()
                        .header("x-ratelimit-limit-requests", 24)
                        .header("x-ratelimit-remaining-requests", 0)
                        .header("x-ratelimit-reset-requests", "24h0m0s"));
        api.post(CHAT, chatInput(model, "the day's last")).expect(200);

        Answer refused = api.post(CHAT, chatInput(model, "one more"));

        assertThat(refused.expect(429).at("/error/code").asText()).isEqualTo("rate_limit_exceeded");
        assertThat(Integer.parseInt(refused.header("Retry-After"))).isGreaterThan(60);
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void liveCallsGoFirstButTheBacklogKeepsATenth() throws IOException {
        String narrow = SharedService.NARROW + "-" + name;
        warmUp(narrow);
        var slots = new Latch();
        provider.on(narrow, call -> Reply.echo().withAmpleQuota().after(slots).after(Duration.ofMillis(20)));
        api.submitAll(
                IntStream.range(0, 50).mapToObj(i -> chat(narrow, "task " + i)).toList());
        provider.awaitCalls(narrow, 3);
        List<Socket> callers = new ArrayList<>();
        for (int i = 0; i < 45; i++) {
            callers.add(postAndWait(chatInput(narrow, "live")));
        }
        throughout(
                Duration.ofSeconds(1), () -> assertThat(provider.calls(narrow)).hasSize(3));

        slots.release();
        api.awaitCount(inGroup, "completed", 50);

        List<String> next = provider.prompts(narrow).subList(3, 43);
        assertThat(next.subList(0, 6)).containsOnly("live");
        assertThat(next).filteredOn(prompt -> prompt.startsWith("task")).hasSizeBetween(3, 5);
        for (Socket caller : callers) {
            caller.close();
        }
    }
}
