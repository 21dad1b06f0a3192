package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Patience;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SlowPost;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Bodies that are together larger than the heap. */
class LargeBodiesIT {
    private static final int HEAP_MB = 192;
    /** More than a socket holds, so it is sent only if Sluice reads it. */
    private static final String NEARLY_THE_LIMIT = " ".repeat(19 << 20);

    @AutoClose
    private final MockProvider provider = new MockProvider();

    private final HttpClient http1 =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @ParameterizedTest
    @EnumSource
    void takeTurnsAndAreAllStored(StoreKind store) {
        try (SluiceProcess sluice = start(store)) {
            Client api = sluice.client();
            BodyPublisher declared = task(NEARLY_THE_LIMIT);
            List<CompletableFuture<Integer>> calls = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                calls.add(post(http1, api, "/api/tasks", declared));
                calls.add(post(http1, api, "/api/tasks", BodyPublishers.fromPublisher(declared)));
            }

            assertThat(calls).extracting(CompletableFuture::join).containsOnly(202);
            assertThat(api.snapshot("queue=bulk").path("queued").asInt()).isEqualTo(12);
            assertThat(sluice.output()).doesNotContain("OutOfMemory");

            // Those that wait share a connection with the one that is read.
            HttpClient http2 = HttpClient.newHttpClient();
            var upgrade = HttpRequest.newBuilder(api.uri("/api/queues")).build();
            assertThat(http2.sendAsync(upgrade, BodyHandlers.discarding())
                            .join()
                            .version())
                    .isEqualTo(HttpClient.Version.HTTP_2);
            BodyPublisher unknownSize = BodyPublishers.fromPublisher(task(" ".repeat(1 << 20)));
            calls.replaceAll(done -> post(http2, api, "/api/tasks", unknownSize));
            assertThat(calls).extracting(CompletableFuture::join).containsOnly(202);
        }
    }

    @ParameterizedTest
    @EnumSource
    void giveUpTheirTurnsWhenTheyStallOrTheirCallersLeave(StoreKind store) throws IOException {
        try (SluiceProcess sluice = start(store)) {
            Client api = sluice.client();
            provider.answer("m", Reply.stall());
            byte[] live = Json.bytes(chatInput("m", NEARLY_THE_LIMIT));
            try (var leaves = new SlowPost(api, "/v1/chat/completions", Client.JSON, live.length)) {
                leaves.send(new String(live, UTF_8));
                provider.awaitCalls("m", 1);
            }
            stalled(api, "/api/tasks").close();

            try (SlowPost task = stalled(api, "/api/tasks");
                    SlowPost file = stalled(api, "/api/tasks/bulk");
                    SlowPost otherFile = stalled(api, "/api/tasks/bulk")) {
                BodyPublisher large = task(" ".repeat(2 << 20));
                CompletableFuture<Integer> nextTask = post(http1, api, "/api/tasks", large);
                CompletableFuture<Integer> nextFile = post(http1, api, "/api/tasks/bulk", large);

                BodyPublisher small = BodyPublishers.fromPublisher(task("small"));
                assertThat(post(http1, api, "/api/tasks", small).join()).isEqualTo(202);
                assertThat(nextTask).isNotDone();

                assertThat(nextTask.join()).isEqualTo(202);
                assertThat(nextFile.join()).isEqualTo(202);
                assertThat(task.answer()).contains(" 408 ", "other callers waited");
                // One of the two is enough to make way, and the other may finish.
                file.send(" ");
                otherFile.send(" ");
                assertThat(file.answer() + otherFile.answer()).contains(" 408 ", "other callers waited");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void comeBackWholeInSlices(StoreKind store) {
        try (SluiceProcess sluice = start(store)) {
            Client api = sluice.client();
            String prompt = IntStream.range(0, 200_000).mapToObj(n -> n + "é").collect(joining());
            JsonNode input = chatInput("m", prompt);

            JsonNode accepted = api.post("/api/tasks", chatTask("m", prompt)).json();
            String id = accepted.path("id").asText();
            JsonNode completed = api.await(id, "completed");

            assertThat(List.of(accepted, completed, api.list("queue=default").get(0)))
                    .allMatch(task -> task.path("input").equals(input));
            assertThat(completed.path("result").toString().contains(prompt)).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource
    void areReadInTurnsThatACallerWhoStallsLoses(StoreKind store) throws IOException {
        try (SluiceProcess sluice = start(store)) {
            Client api = sluice.client();
            api.post(
                            "/api/tasks",
                            chatTask("m", NEARLY_THE_LIMIT).put("queue", "bulk").put("id", "large"))
                    .expect(202);

            try (var stalls = new SlowPost(api, "/api/tasks/large/cancel", Client.JSON, 0)) {
                assertThat(stalls.versionAndStatus()).contains(" 200 ");
                List<CompletableFuture<Long>> reads = new ArrayList<>();
                for (int i = 0; i < 6; i++) {
                    reads.add(bytesOf(api, "/api/tasks/large?wait=30", Client.JSON));
                    reads.add(bytesOf(api, "/api/tasks", Client.JSON));
                    reads.add(bytesOf(api, "/api/tasks", "application/x-ndjson"));
                }

                assertThat(reads).extracting(CompletableFuture::join).allMatch(n -> n > NEARLY_THE_LIMIT.length());
                assertThat(stalls.bytesUntilClosed()).isLessThan(NEARLY_THE_LIMIT.length());
                assertThat(sluice.output()).doesNotContain("OutOfMemory");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void areComparedWhenTheyComeAgainInAnotherOrder(StoreKind store) {
        try (SluiceProcess sluice = start(store)) {
            Client api = sluice.client();
            String task = "{\"id\":\"large\",\"queue\":\"bulk\",\"type\":\"embeddings\",\"input\":{%s,%s}}";
            String model = "\"model\":\"m\"";
            String input = "\"input\":[\"" + "x".repeat(9 << 20) + "\"" + ",\"a\"".repeat(9 << 18) + "]";

            assertThat(Stream.of(
                                    task.formatted(model, input),
                                    task.formatted(input, model),
                                    task.formatted(input.replace("a\"]", "b\"]"), model))
                            .map(body -> post(http1, api, "/api/tasks", BodyPublishers.ofString(body))
                                    .join()))
                    .containsExactly(202, 200, 409);
            assertThat(sluice.output()).doesNotContain("OutOfMemory");
        }
    }

    private CompletableFuture<Long> bytesOf(Client api, String path, String accept) {
        var request =
                HttpRequest.newBuilder(api.uri(path)).header("Accept", accept).timeout(Patience.LIMIT);
        var bytes = new AtomicLong();
        return http1.sendAsync(
                        request.build(),
                        BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(read -> bytes.addAndGet(read.length))))
                .thenApply(answer -> bytes.get());
    }

    private SluiceProcess start(StoreKind store) {
        SluiceProcess sluice =
                SluiceProcess.on(store, provider).withHeap(HEAP_MB).start();
        sluice.client().setQueue("bulk", "paused", true);
        return sluice;
    }

    /** A body that lacks its last byte. */
    private static SlowPost stalled(Client api, String path) throws IOException {
        var post = new SlowPost(api, path, Client.JSON, NEARLY_THE_LIMIT.length() + 1);
        post.send(NEARLY_THE_LIMIT);
        return post;
    }

    private static BodyPublisher task(String prompt) {
        return BodyPublishers.ofByteArray(Json.bytes(chatTask("m", prompt).put("queue", "bulk")));
    }

    private static CompletableFuture<Integer> post(HttpClient http, Client api, String path, BodyPublisher body) {
        var request =
                HttpRequest.newBuilder(api.uri(path)).timeout(Patience.LIMIT).POST(body);
        return http.sendAsync(request.build(), BodyHandlers.discarding()).thenApply(HttpResponse::statusCode);
    }
}
