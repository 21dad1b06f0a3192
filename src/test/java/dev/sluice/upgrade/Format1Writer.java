package dev.sluice.upgrade;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Has release 979aebb write the kept stores, and kills it in the middle of its work. It then opens a copy with the same
 * release, and keeps every answer. Queues with work left are paused, so that a store holds still while it is read.
 *
 * <p>Run {@code ./mvnw test -Dtest=Format1Writer -Dformat1.jar=.../quarkus-run.jar} with {@code pg_dump} on the path.
 * The kept files were written under {@code faketime -f -6y}, so every test of them is a test of an old store.
 */
@EnabledIfSystemProperty(named = "format1.jar", matches = ".+")
class Format1Writer {
    private static final String CHAT = "m-chat";

    /** A collection gets its index at 256. */
    private static final int NOTES = 270;

    private final Path jar = Path.of(System.getProperty("format1.jar"));

    @AutoClose
    private final MockProvider provider = new MockProvider();

    private Client api;

    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void write(StoreKind kind) throws IOException, SQLException {
        ScriptedModels.script(provider);
        try (SluiceProcess sluice = Format1.service(kind, provider).fromJar(jar).start()) {
            api = Format1.client(sluice);
            finishedWork();
            holds();
            halfRunWork();
            waitingWork();
            // Learned quotas are saved about once a second.
            throughout(Duration.ofSeconds(3), () -> assertThat(sluice.isAlive()).isTrue());
            sluice.kill();
            keep(kind, sluice);
        }
        try (var later = new MockProvider();
                SluiceProcess sluice = Format1.restored(kind, later).fromJar(jar)) {
            ScriptedModels.script(later);
            later.on(call -> call.path().equals("/hooks/down"), call -> Reply.of(503, "{}"));
            api = Format1.client(sluice.start());
            api.awaitCount("tasks=1", "processing", 0);
            // Backoffs that were running at the kill come to their end.
            throughout(Duration.ofSeconds(6), () -> assertThat(sluice.isAlive()).isTrue());
            List<JsonNode> answers = new ArrayList<>();
            paths().forEach(path -> answers.add(object("read", path, "answer", Reads.read(api, path))));
            answers.add(object("read", Reads.EVENTS, "answer", Reads.events(api, eventsBeforeTheKill())));
            answers.add(object("read", RemainingWork.OUTCOME, "answer", RemainingWork.finish(api, later)));
            Files.writeString(
                    Format1.answers(kind), Bodies.lines(answers).replace(Format1.address(later), Format1.KEPT_ADDRESS));
        }
    }

    private void finishedWork() {
        api.setQueue("parked", "concurrency", 9, "intervalCap", 500, "interval", 2000, "strict", true);
        api.complete(chat("completed", "parked", "plain"));
        api.complete(chat("odd/id ü", "default", "done")
                .put("title", "Nul \0, half \ud83d and 汉字")
                .put("priority", -7));
        for (String type : List.of("embeddings", "responses")) {
            JsonNode input = object("model", CHAT, "input", "Some words.");
            api.complete(object("id", type, "type", type, "queue", "bulk", "group", "done", "input", input));
        }
        provider.on(call -> call.prompt().equals("failed"), call -> Reply.error(400, "invalid_value", "No \"such\"."));
        api.await(api.submit(chat("failed", "bulk", "done")), "failed");
        api.cancel(api.submit(chat("cancelled", "bulk", "done").put("notBefore", "2999-01-01T00:00:00Z")));
        api.complete(chat("erased", "bulk", "done"));
        assertThat(api.delete(Client.taskPath("erased")).status()).isEqualTo(204);
        api.post("/v1/chat/completions", chatInput(CHAT, "relayed")).expect(200);

        provider.on(call -> call.path().equals("/hooks/down"), call -> Reply.of(503, "{}"));
        api.complete(chat("delivered", "bulk", "done").put("callbackUrl", provider.url("/hooks/up")));
        api.complete(chat("undelivered", "bulk", "done").put("callbackUrl", provider.url("/hooks/down")));

        String batch = batch("24h", "first", "failed");
        eventually(() -> assertThat(
                        Reads.read(api, "/v1/batches/" + batch).path("status").asText())
                .isEqualTo("completed"));

        api.submitAll(IntStream.range(0, NOTES)
                .mapToObj(i -> digest("note-" + i, "§" + i).put("queue", "bulk").put("group", "notes"))
                .toList());
        api.awaitCount("group=notes", "completed", NOTES);
    }

    /** One of each kind, since the quota memos hold the kinds' names. */
    private void holds() {
        hold("locked", Reply.error(401, "invalid_api_key", "Wrong key."), "bad_key");
        hold("broke", Reply.error(429, "insufficient_quota", "No credit."), "no_credit");
        hold("m-gone", Reply.error(404, "model_not_found", "No such model."), "unknown_model");
        hold("m-forbidden", Reply.error(403, "forbidden", "Not for you."), "bad_key");
        hold("m-down", Reply.error(503, "server_error", "Down."), "outage");
    }

    private void hold(String model, Reply refusal, String reason) {
        provider.answer(model, refusal);
        api.setQueue(model, "concurrency", 1);
        api.submitAll(IntStream.range(0, 8)
                .mapToObj(i -> chatTask(model, "held " + i).put("id", model + i).put("queue", model))
                .toList());
        api.awaitWaiting("queue=" + model, reason);
        api.setQueue(model, "paused", true);
        api.awaitCount("queue=" + model, "processing", 0);
    }

    private void halfRunWork() {
        List<String> stalled = List.of(CHAT + ": in-flight", CHAT + ": reserved", CHAT + ": stuck", "summarise §1002");
        provider.on(
                call -> stalled.contains(ScriptedModels.describe(call))
                        || ScriptedModels.describe(call).startsWith("relate"),
                call -> Reply.stall());
        api.setQueue("metered", "tokenBudget", 5000);
        api.complete(chat("spent", "metered", "half"));
        api.submit(chat("reserved", "metered", "half"));
        api.submit(chat("in-flight", "parked", "half").put("callbackUrl", provider.url("/hooks/up")));
        api.submit(digest("relating", "§1000"));
        String filler = " " + "some more words. ".repeat(150) + "\n\n";
        ObjectNode longDigest = digest("summarising", "§1001" + filler + "§1002" + filler + "§1003" + filler);
        longDigest.withObjectProperty("input").remove("collection");
        api.submit(longDigest);
        // A window of a day would have passed by the time that a test opens the store.
        String batch = batch("36500d", "second", "stuck");
        api.awaitCount("group=" + batch, "completed", 1);
        provider.awaitCalls(call -> call.inFlight() && call.path().startsWith("/v1/"), stalled.size() + 1);
        Stream.of("parked", "metered", "bulk").forEach(queue -> api.setQueue(queue, "paused", true));
    }

    private void waitingWork() {
        api.submit(chat("waiting", "parked", "plain"));
        api.submit(digest("unstarted", "§1004"));
        api.submit(chat("scheduled", "default", "later")
                .put("notBefore", "2999-01-01T00:00:00Z")
                .put("deadline", "2999-06-01T00:00:00Z")
                .put("maxRetries", 9)
                .put("timeout", 45));
        api.setQueue("exhausted", "tokenBudget", 10);
        api.submit(chat("over-budget", "exhausted", "later"));
    }

    private static ObjectNode chat(String id, String queue, String group) {
        JsonNode input = chatInput(CHAT, id).put("max_tokens", 50);
        return object("id", id, "type", "chat", "queue", queue, "group", group, "input", input);
    }

    private static ObjectNode digest(String id, String text) {
        JsonNode input = object("text", text, "collection", "archive");
        return object("id", id, "type", "digest", "queue", "parked", "group", "half", "input", input);
    }

    private String batch(String window, String... prompts) {
        String url = "/v1/chat/completions";
        List<ObjectNode> lines = Stream.of(prompts)
                .map(prompt ->
                        object("custom_id", prompt, "method", "POST", "url", url, "body", chatInput(CHAT, prompt)))
                .toList();
        String file = api.request()
                .multiPart("purpose", "batch")
                .multiPart("file", "input.jsonl", Bodies.lines(lines), Client.JSON_LINES)
                .post("/v1/files")
                .path("id");
        ObjectNode order = object("input_file_id", file, "endpoint", url, "completion_window", window);
        order.set("metadata", object("owner", "archive"));
        return api.post("/v1/batches", order).expect(200).path("id").asText();
    }

    private void keep(StoreKind kind, SluiceProcess killed) throws IOException, SQLException {
        // Closing this connection also moves SQLite's log into its file.
        Format1.readdress(killed, Format1.address(provider), Format1.KEPT_ADDRESS);
        if (kind == StoreKind.SQLITE) {
            Files.copy(Format1.sqliteFile(killed), Format1.store(kind), REPLACE_EXISTING);
            return;
        }
        String url = killed.environment().get("SLUICE_DATABASE_URL");
        Process dump = new ProcessBuilder("pg_dump", "--no-owner", "--rows-per-insert=1000", url).start();
        String script = new String(dump.getInputStream().readAllBytes(), UTF_8);
        assertThat(dump.onExit().join().exitValue()).isZero();
        // Without comments, blank lines and the commands that only psql knows.
        Files.writeString(Format1.store(kind), script.replaceAll("(?m)^(--.*|\\\\.*|)\n", ""));
    }

    private List<String> paths() {
        List<String> paths = new ArrayList<>(List.of(
                "/api/tasks?limit=1000",
                "/api/tasks?order=finished&group=done",
                "/api/tasks?order=newest&status=queued&bodies=false",
                "/api/queues",
                "/api/queue/status",
                "/api/groups",
                "/api/providers",
                "/api/usage",
                "/api/usage?by=day,key,model,queue,group",
                "/v1/files",
                "/v1/batches"));
        for (String id : api.ids("bodies=false")) {
            // The first list has all the notes, and the rest of them are much like these.
            if (!id.matches("note-\\d\\d+|(locked|broke|m-[a-z]+)[1-6]")) {
                paths.addAll(List.of(Client.taskPath(id), Client.taskPath(id) + "/requests"));
            }
        }
        Bodies.each(Reads.read(api, "/api/groups").path("items"), "group").stream()
                .distinct()
                .forEach(group -> paths.add("/api/queue/status?group=" + group));
        Bodies.each(Reads.read(api, "/v1/files").path("data"), "id")
                .forEach(id -> paths.addAll(List.of("/v1/files/" + id, "/v1/files/" + id + "/content")));
        Bodies.each(Reads.read(api, "/v1/batches").path("data"), "id").forEach(id -> paths.add("/v1/batches/" + id));
        return paths;
    }

    /** The next event is the first to say that a task was interrupted. */
    private int eventsBeforeTheKill() {
        try (var stream = api.stream(Reads.EVENTS)) {
            return stream.until(frame -> frame.json()
                                            .path("id")
                                            .asText()
                                            .matches("reserved|in-flight|relating|summarising|.*:stuck")
                                    && frame.json().hasNonNull("error"))
                            .size()
                    - 1;
        }
    }
}
