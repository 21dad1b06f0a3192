package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.Fatal;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Patience;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Far more bytes than the heap holds, from providers and to callers who do not read them. */
class MemoryIT {
    private static final int LARGE_TASKS = 400;
    /** With this vector for each, an answer has 5 MB. */
    private static final int TEXTS = 256;

    private static final String VECTOR = "[" + "0.0123456789012,".repeat(1299) + "1]";

    @AutoClose
    private final MockProvider provider = new MockProvider();

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final List<Socket> stalled = new ArrayList<>();

    @Test
    void everyAnswerIsPaidOnceAndCallersWhoStallHarmNobody() throws IOException {
        try (SluiceProcess sluice =
                SluiceProcess.on(StoreKind.selected(), provider).withHeap(256).start()) {
            Client api = sluice.client();
            api.setQueue("bulk", "concurrency", 2000);
            provider.on("e", MemoryIT::vectors);
            api.submitAll(embeddings("small", 1500, 1));
            api.awaitCount("group=small", "completed", 1500);

            api.submitAll(embeddings("large", LARGE_TASKS, TEXTS));
            for (int done = 100; done <= LARGE_TASKS; done += 100) {
                int least = done;
                eventually(() -> assertThat(
                                api.snapshot("group=large").path("completed").asInt())
                        .as(sluice::output)
                        .isGreaterThanOrEqualTo(least));
            }
            int calls = provider.calls().size();
            assertThat(provider.calls().stream()
                            .mapToInt(call -> call.json().path("input").size())
                            .sum())
                    .isEqualTo(1500 + LARGE_TASKS * TEXTS);

            String live = Bodies.text(input(TEXTS));
            for (int i = 0; i < 300; i++) {
                stall(api, "GET /api/tasks?group=large", "Accept: " + Client.JSON_LINES, "");
            }
            for (int i = 0; i < 60; i++) {
                stall(api, "POST /v1/embeddings", "Content-Length: " + live.length(), live);
            }
            provider.awaitCalls("e", calls + 60);

            api.submitAll(embeddings("large-too", 10, TEXTS));
            api.awaitCount("group=large-too", "completed", 10);
            var export = request(api, "/api/tasks?group=large-too").header("Accept", Client.JSON_LINES);
            var relay = request(api, "/v1/embeddings").POST(BodyPublishers.ofString(live));
            CompletableFuture<Long> exported = bytesOf(export);
            assertThat(bytesOf(relay)).succeedsWithin(Patience.LIMIT).matches(bytes -> bytes > 5 << 20);
            assertThat(exported).succeedsWithin(Patience.LIMIT).matches(bytes -> bytes > 50 << 20);
            assertThat(provider.calls()).hasSize(calls + 60 + 10 + 1);
            assertThat(sluice.output()).doesNotContain("OutOfMemory");
        } finally {
            for (Socket socket : stalled) {
                socket.close();
            }
        }
    }

    @Test
    void aProcessWhoseHeapRunsOutExits() {
        try (SluiceProcess sluice =
                SluiceProcess.on(StoreKind.SQLITE, provider).withHeap(48).start()) {
            // Any one row is let in, and the copies of this one are far larger than the heap. A task's can just fit.
            var table = BodyPublishers.ofString("text\n" + "x".repeat(19 << 20));
            var unused = bytesOf(request(sluice.client(), "/api/jobs/wide/rows").PUT(table));

            assertThat(sluice.awaitExit()).isEqualTo(Fatal.EXIT_STATUS);
            assertThat(sluice.output()).contains("OutOfMemoryError");
        }
    }

    @Test
    void anAnswerThatCannotBeStoredFailsAloudAndOneThatWaitsBehindItDoesNotTimeOut() throws SQLException {
        try (SluiceProcess sluice = SluiceProcess.on(StoreKind.SQLITE, provider)
                        .withHeap(256)
                        .start();
                var database = DriverManager.getConnection(
                        "jdbc:sqlite:" + Path.of(sluice.environment().get("SLUICE_DATA_DIR"), "sluice.db"));
                var statement = database.createStatement()) {
            statement.execute("CREATE TRIGGER refuse BEFORE INSERT ON results WHEN instr(CAST(NEW.body AS TEXT), 'odd')"
                    + " BEGIN SELECT RAISE(ABORT, 'refused'); END");
            Client api = sluice.client();

            // While it waits for its commit, this answer holds all the room for large ones.
            provider.answer("refused", Reply.saying("odd" + " ".repeat(22 << 20)));
            provider.answer("large", Reply.saying(" ".repeat(2 << 20)));
            String id = api.submit(chatTask("refused", "odd"));
            eventually(() -> assertThat(sluice.output()).contains("A write failed"));
            String waits = api.submit(chatTask("large", "even").put("timeout", 5));
            api.complete(chatTask("m", "even"));

            assertThat(api.await(id, "failed").toString()).contains("internal");
            assertThat(api.requests(id).findValuesAsText("outcome")).containsExactly("ok");
            assertThat(provider.calls("refused")).hasSize(1);
            assertThat(sluice.output()).contains("A write is given up");
            api.await(waits, "completed");
            assertThat(provider.calls("large")).hasSize(1);
            assertThat(api.requests(waits).findValue("duration").asDouble()).isGreaterThan(5);
        }
    }

    private static List<ObjectNode> embeddings(String group, int count, int texts) {
        return Collections.nCopies(count, object("type", "embeddings", "group", group, "input", input(texts)));
    }

    private static ObjectNode input(int texts) {
        return object(
                "model",
                "e",
                "input",
                Collections.nCopies(texts, "a sentence about as long as the rest of its request"));
    }

    private static Reply vectors(Call call) {
        int count = call.json().path("input").size();
        return Reply.chunks(same -> IntStream.range(0, count)
                        .mapToObj(n -> (n == 0 ? "{\"data\":[" : ",") + "{\"index\":" + n + ",\"embedding\":" + VECTOR
                                + (n == count - 1 ? "}]}" : "}")))
                .withAmpleQuota();
    }

    /** Sends a request, and never reads. */
    private void stall(Client api, String line, String header, String body) throws IOException {
        var socket = new Socket();
        stalled.add(socket);
        socket.setReceiveBufferSize(4096);
        socket.connect(new InetSocketAddress(
                InetAddress.getLoopbackAddress(), api.uri("").getPort()));
        socket.getOutputStream()
                .write((line + " HTTP/1.1\r\nHost: localhost\r\n" + header + "\r\n\r\n" + body).getBytes(UTF_8));
    }

    private static HttpRequest.Builder request(Client api, String path) {
        return HttpRequest.newBuilder(api.uri(path));
    }

    private CompletableFuture<Long> bytesOf(HttpRequest.Builder request) {
        var bytes = new AtomicLong();
        return http.sendAsync(
                        request.build(),
                        BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(read -> bytes.addAndGet(read.length))))
                .thenApply(answer -> bytes.get());
    }
}
