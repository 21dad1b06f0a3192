package dev.sluice.replicas;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Two replicas as one queue. The tests share them, and each finds out anew which dispatches. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReplicasIT {
    private static final Duration A_WHILE = Duration.ofMillis(1500);

    private final Pair pair = new Pair();
    private final MockProvider provider = pair.provider;
    private SluiceProcess dispatcher;
    private SluiceProcess standby;
    private Client api;

    /** This test's queue, group and model. */
    private String name;

    @BeforeEach
    void findDispatcher() {
        pair.start();
        dispatcher = pair.dispatcher();
        standby = pair.otherThan(dispatcher);
        api = standby.client();
        name = "t" + UUID.randomUUID().toString().substring(0, 8);
        api.setQueue(name);
        api.complete(chatTask(name, "warm-up").put("queue", "bulk"));
    }

    @AfterAll
    void stop() {
        pair.close();
    }

    @Test
    void aPriceSetOnOneReplicaHoldsOnTheOtherAndEitherCanEstimate() {
        api.put("/api/prices/" + name, object("input", 2, "output", 8)).expect(200);
        JsonNode task = chatTask(name, "priced").put("queue", name);

        assertThat(api.complete(task).at("/usage/cost").asDouble()).isEqualTo(0.000038);
        eventually(() -> {
            JsonNode estimate = api.post("/api/tasks/bulk?dryRun=true", task).expect(200);
            assertThat(estimate.at("/cost/likely").asDouble()).isEqualTo(0.000038);
            assertThat(estimate.path("seconds").isNumber()).isTrue();
        });

        api.delete("/api/prices/" + name).expect(204);
        assertThat(api.complete(task).at("/usage/cost").isNull()).isTrue();
    }

    @Test
    void replicasThatStartTogetherMigrateOnce() throws SQLException {
        try (Connection connection = Postgres.connect(pair.store.get("SLUICE_DATABASE_URL"));
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("""
                        SELECT count(*), count(DISTINCT version), bool_and(success), (SELECT count(*) FROM head)
                        FROM flyway_schema_history""")) {
            row.next();
            assertThat(row.getInt(1)).isPositive().isEqualTo(row.getInt(2));
            assertThat(row.getBoolean(3)).isTrue();
            assertThat(row.getInt(4)).isOne();
        }
    }

    @Test
    void waitersOnEveryReplicaGetTheAnswer() {
        Latch answer = holdAnswers();
        String id = api.submit(chat("hello"));
        var waiters = pair.both.stream()
                .map(replica -> inBackground(() -> replica.client().await(id, "completed")))
                .toList();
        throughout(A_WHILE, () -> assertThat(waiters).noneMatch(CompletableFuture::isDone));

        answer.release();

        waiters.forEach(waiter -> assertThat(waiter).succeedsWithin(Duration.ofSeconds(30)));
        assertThat(waiters).map(waiter -> said(waiter.join())).containsExactly("hello", "hello");
    }

    @Test
    void theSameIdsSentToBothAtOnceRunOnce() {
        List<Integer> accepted = pair.both.stream()
                .map(replica -> inBackground(() -> replica.client().submitAll(chats(50))))
                .toList()
                .stream()
                .map(receipt -> receipt.join().path("accepted").asInt())
                .toList();

        api.awaitCount("group=" + name, "completed", 50);
        assertThat(accepted).containsExactlyInAnyOrder(50, 0);
        assertThat(calls()).hasSize(50);
    }

    @Test
    void aCancelOnOneReplicaClosesTheOthersConnection() {
        holdAnswers();
        String id = api.submit(chat("long"));
        Call call = awaitCalls(1).get(0);

        assertThat(api.cancel(id).path("status").asText()).isEqualTo("cancelled");

        eventually(() -> assertThat(call.closedEarly()).isTrue());
        assertThat(dispatcher.client().status(id)).isEqualTo("cancelled");
    }

    @Test
    void aStreamBegunOnOneReplicaGoesOnOnTheOther() {
        Latch answer = holdAnswers();
        String cursor;
        try (SseReader events = api.stream("/api/events?after=0&group=" + name)) {
            dispatcher.client().submit(chat("followed"));
            List<SseReader.Frame> first = events.next(2);
            assertThat(first)
                    .map(frame -> frame.json().path("status").asText())
                    .containsExactly("queued", "processing");
            cursor = first.get(1).id();
        }
        try (SseReader snapshots = api.stream("/api/queue/stream?group=" + name);
                SseReader events =
                        dispatcher.client().with("Last-Event-ID", cursor).stream("/api/events?group=" + name)) {
            answer.release();
            assertThat(events.next().json().path("status").asText()).isEqualTo("completed");
            List<SseReader.Frame> frames =
                    snapshots.until(frame -> frame.event().equals("done"));
            assertThat(frames.get(frames.size() - 1).json().path("completed").asInt())
                    .isOne();
        }
    }

    @Test
    void eachCallOfABatchMayGoToAnotherReplica() {
        String line = Bodies.text(object("custom_id", "one", "method", "POST", "url", "/v1/chat/completions")
                .set("body", Bodies.chatInput(name, "in a batch")));
        String file = dispatcher
                .client()
                .request()
                .multiPart("purpose", "batch")
                .multiPart("file", "batch.jsonl", line.getBytes(UTF_8))
                .post("/v1/files")
                .path("id");
        JsonNode order = object("input_file_id", file, "endpoint", "/v1/chat/completions", "completion_window", "24h");
        String batch = "/v1/batches/"
                + api.post("/v1/batches", order).expect(200).path("id").asText();

        eventually(() -> assertThat(
                        dispatcher.client().get(batch).json().path("status").asText())
                .isEqualTo("completed"));

        String output = api.get(batch).json().path("output_file_id").asText();
        assertThat(api.get("/v1/files/" + output + "/content").text()).contains("in a batch");
    }

    @Test
    void aGateCoversSubmissionsThroughBoth() {
        Latch answers = holdAnswers();
        api.setQueue(name, "concurrency", 2);
        for (int n = 0; n < 6; n++) {
            pair.both.get(n % 2).client().submit(chat(n));
        }
        awaitCalls(2);
        api.awaitWaiting("group=" + name, "concurrency");
        throughout(A_WHILE, () -> assertThat(calls()).hasSize(2));

        api.setQueue(name, "concurrency", 3);

        awaitCalls(3);
        answers.release();
        api.awaitCount("group=" + name, "completed", 6);
    }

    @Test
    void aHoldIsShownAndEndedOnTheReplicaThatDoesNotDispatch() {
        provider.answer(name, Reply.error(404, "model_not_found", "The model does not exist."));
        api.submitAll(chats(10));
        api.awaitWaiting("group=" + name, "unknown_model");
        eventually(() -> assertThat(api.get("/api/providers").text()).contains("unknown_model"));

        provider.answer(name, Reply.echo().withAmpleQuota());
        assertThat(api.post("/api/providers/default/resume").status()).isBetween(200, 204);

        // Sooner than the next probe, which would end the hold too.
        assertThat(inBackground(() -> api.awaitCount("group=" + name, "active", 0)))
                .succeedsWithin(Duration.ofSeconds(20));
    }

    @Test
    void aDeadReplicasWorkGoesOnWithinFifteenSeconds() {
        provider.answer(name, Reply.stall(), Reply.stall(), Reply.echo());
        String retried = api.submit(chat("retried"));
        String once = api.submit(chat("once").put("maxRetries", 0));
        awaitCalls(2);

        dispatcher.kill();

        JsonNode task = api.get(Client.taskPath(retried) + "?wait=15").expect(200);
        assertThat(said(task)).isEqualTo("retried");
        assertThat(each(api.requests(retried), "outcome")).containsExactly("unknown", "ok");
        assertThat(api.await(once, "failed").path("errorCode").asText()).isEqualTo("interrupted");
        assertThat(calls()).hasSize(3);
    }

    @Test
    void aReplicaThatStopsHandsOverWhileItsRequestsFinishAndItsLimitsStand() {
        String interval = name + "-interval";
        String budget = name + "-budget";
        api.setQueue(interval, "intervalCap", 1, "interval", 600_000);
        api.setQueue(budget, "tokenBudget", 1000);
        api.complete(chat("in time").put("queue", interval));
        api.complete(chat("in budget").put("queue", budget));
        api.setQueue(budget, "tokenBudget", 10);
        api.submit(chat("too soon").put("queue", interval));
        api.submit(chat("too dear").put("queue", budget));
        Latch answers = holdAnswers();
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(2));
        Call running = awaitCalls(3).get(2);

        dispatcher.terminate();

        // The old dispatcher keeps its lease while it drains, so only a hand-over lets the other send.
        eventually(() -> {
            api.complete(chatTask(name + "-other", "next").put("queue", "bulk"));
            assertThat(provider.calls(name + "-other")).map(pair::senderOf).contains(standby);
        });
        api.awaitWaiting("queue=" + interval, "interval");
        api.awaitWaiting("queue=" + budget, "token_budget");
        api.awaitWaiting("queue=" + name, "concurrency");
        assertThat(running.inFlight()).isTrue();
        assertThat(calls()).hasSize(3);

        answers.release();
        api.awaitCount("queue=" + name, "completed", 2);
        dispatcher.awaitExit();
        assertThat(calls()).map(Call::prompt).containsExactly("in time", "in budget", "0", "1");
    }

    @Test
    void aFrozenDispatcherThatWakesChangesNothing() {
        Latch late = new Latch();
        provider.answer(name, Reply.saying("stale").after(late), Reply.saying("fresh"));
        String id = api.submit(chat("contested"));
        awaitCalls(1);

        dispatcher.freeze();
        try {
            late.release();
            assertThat(said(api.await(id, "completed"))).isEqualTo("fresh");
        } finally {
            dispatcher.thaw();
        }

        eventually(() -> assertThat(each(api.requests(id), "outcome")).doesNotContain("unknown"));
        assertThat(said(dispatcher.client().task(id))).isEqualTo("fresh");
        assertThat(pair.dispatcher()).isSameAs(standby);
        assertThat(calls()).hasSize(2);
    }

    @Test
    void aRollingRestartUnderLoadFailsNothingAndPaysNothingTwice() {
        provider.answer(name, Reply.echo().withAmpleQuota().after(Duration.ofMillis(400)));
        int submitted = 0;
        for (SluiceProcess replica : List.of(dispatcher, standby)) {
            var restarted = new AtomicBoolean();
            int first = submitted;
            var load = inBackground(
                    () -> submitUntil(restarted, pair.otherThan(replica).client(), first));
            awaitCalls(first + 20);
            replica.terminate();
            replica.awaitExit();
            replica.start();
            restarted.set(true);
            submitted = load.join();
        }

        assertThat(api.awaitCount("group=" + name, "active", 0)
                        .path("completed")
                        .asInt())
                .isEqualTo(submitted);
        assertThat(calls()).hasSize(submitted).map(pair::senderOf).contains(dispatcher, standby);
    }

    /** Keeps ten to twenty tasks unfinished, and returns the next label. None of them may be retried. */
    private int submitUntil(AtomicBoolean stop, Client replica, int first) {
        int next = first;
        for (; !stop.get(); next += 10) {
            replica.submitAll(IntStream.range(next, next + 10)
                    .mapToObj(n -> chat(n).put("maxRetries", 0))
                    .toList());
            if (next > 0) {
                replica.await(name + "-" + (next - 1), "completed");
            }
        }
        return next;
    }

    private Latch holdAnswers() {
        var latch = new Latch();
        provider.answer(name, Reply.echo().withAmpleQuota().after(latch));
        return latch;
    }

    private ObjectNode chat(Object label) {
        return chatTask(name, label.toString())
                .put("id", name + "-" + label)
                .put("queue", name)
                .put("group", name);
    }

    private List<ObjectNode> chats(int count) {
        return IntStream.range(0, count).mapToObj(this::chat).toList();
    }

    /** Without the warm-up. */
    private List<Call> calls() {
        return provider.calls(name).stream().skip(1).toList();
    }

    private List<Call> awaitCalls(int count) {
        provider.awaitCalls(name, count + 1);
        return calls();
    }
}
