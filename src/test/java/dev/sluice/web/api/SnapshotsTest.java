package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.SseReader.Frame;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

@QuarkusTest
class SnapshotsTest extends HttpTest {
    @Test
    void aSnapshotCountsEachStatusAndListsRunningThenFinishedThenNext() {
        provider.on(model, call -> switch (call.prompt()) {
            case "0" -> Reply.echo();
            case "1" -> Reply.error(400, "bad", "Refused outright.");
            default -> Reply.stall();
        });
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(6));
        provider.awaitCalls(model, 3);
        api.cancel(id(4));
        api.submit(chat("urgent").put("priority", 1));

        JsonNode snapshot = api.snapshot(inGroup);

        assertThat(snapshot.properties())
                .containsAll(object("total", 7, "queued", 3, "processing", 1, "active", 4)
                        .properties())
                .containsAll(object("completed", 1, "failed", 1, "cancelled", 1).properties());
        assertThat(each(snapshot.path("tasks"), "id"))
                .containsExactly(id(2), id(4), id(1), id(0), id("urgent"), id(3), id(5));
        assertThat(each(snapshot.path("tasks"), "status"))
                .containsExactly("processing", "cancelled", "failed", "completed", "queued", "queued", "queued");
        assertThat(snapshot.at("/tasks/2/error").asText()).contains("Refused outright.");
        assertThat(snapshot.at("/tasks/3/duration").isNumber()).isTrue();
    }

    @Test
    void aSnapshotListsFiftyTasksUnlessToldOtherwiseAndCountsThemAll() {
        api.setQueue(name, "paused", true);
        api.submitAll(chats(60));

        assertThat(api.snapshot(inQueue).path("tasks")).hasSize(50);
        assertThat(api.snapshot(inQueue + "&tasks=3").path("tasks")).hasSize(3);
        JsonNode countsOnly = api.snapshot(inQueue + "&tasks=0");
        assertThat(countsOnly.path("tasks")).isEmpty();
        assertThat(countsOnly.path("total").asInt()).isEqualTo(60);
    }

    @Test
    void aSteadyBacklogShowsItsPaceAndWhenItWillEnd() {
        api.setQueue(name, "intervalCap", 1, "interval", 100);
        api.submitAll(chats(1000));

        eventually(() -> {
            JsonNode snapshot = api.snapshot(inGroup);
            assertThat(snapshot.path("completed").asInt()).isGreaterThan(10);
            assertThat(snapshot.path("tasksPerSecond").asDouble()).isBetween(4.0, 15.0);
            assertThat(snapshot.path("etaSeconds").asDouble()).isBetween(50.0, 250.0);
        });
    }

    @Test
    void aRunIsForgottenFiveSecondsAfterItEndsButAGroupIsNot() {
        api.complete(chat("first"));
        Instant ended = instant(api.complete(chat("second")), "finishedAt");
        JsonNode run = api.snapshot(inQueue);
        assertThat(run.path("completed").asInt()).isEqualTo(2);
        assertThat(run.path("waiting").isNull()).isTrue();

        JsonNode forgotten = api.awaitCount(inQueue, "total", 0);

        assertThat(Duration.between(ended, Instant.now())).isGreaterThan(ofMillis(4900));
        assertThat(forgotten.path("tasks")).isEmpty();
        assertThat(api.snapshot(inGroup).path("completed").asInt()).isEqualTo(2);
        assertThat(api.status(id("first"))).isEqualTo("completed");

        api.complete(chat("next-run"));
        JsonNode next = api.snapshot(inQueue);
        assertThat(next.path("total").asInt()).isEqualTo(1);
        assertThat(each(next.path("tasks"), "id")).containsExactly(id("next-run"));

        api.submit(chat("waiting").put("notBefore", "2999-01-01T00:00:00Z"));
        JsonNode before = api.snapshot(inQueue);
        assertThat(api.delete(Client.taskPath(id("first"))).status()).isEqualTo(204);
        assertThat(api.snapshot(inQueue).path("total")).isEqualTo(before.path("total"));
    }

    @Test
    void theStreamSpellsItsFramesExactlyAndEndsWithDone() {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        api.submit(chat("a").put("title", "two\n\nevent: lines\r\n"));

        try (SseReader stream = api.stream("/api/queue/stream?" + inGroup)) {
            assertThat(stream.header("Content-Type")).startsWith("text/event-stream");
            List<Frame> frames = new ArrayList<>(stream.next(2));
            latch.release();
            frames.addAll(stream.until(frame -> frame.event().equals("done")));
            assertThat(stream.nextOrEnd()).isNull();

            assertThat(stream.writes())
                    .containsSubsequence(frames.stream().map(Frame::raw).toList());
            Frame done = frames.remove(frames.size() - 1);
            assertThat(done.raw()).matches("event: done\ndata: \\{.*}\nid: done\n\n");
            assertThat(done.json()).isEqualTo(object("total", 1, "completed", 1, "failed", 0, "cancelled", 0));
            assertThat(frames).allSatisfy(frame -> assertThat(frame.raw()).matches("event: status\ndata: \\{.*}\n\n"));
            assertThat(frames.get(0).json().path("active").asInt()).isEqualTo(1);
            assertThat(frames.get(0).json().at("/tasks/0/title").asText()).isEqualTo("two\n\nevent: lines\r\n");
            assertThat(frames.get(frames.size() - 1).json().path("completed").asInt())
                    .isEqualTo(1);
        }
    }

    @Test
    void aStreamOpenedBeforeAnyWorkWaitsForIt() {
        try (SseReader stream = api.stream("/api/queue/stream?" + inQueue)) {
            assertThat(stream.next(2)).allSatisfy(frame -> {
                assertThat(frame.event()).isEqualTo("status");
                assertThat(frame.json().path("total").asInt(-1)).isZero();
            });

            api.submit(chat("a"));

            assertThat(stream.until(frame -> frame.event().equals("done")))
                    .last()
                    .matches(done -> done.json().path("completed").asInt() == 1);
        }
    }

    @Test
    void reconnectingAfterDoneGets204() {
        try (SseReader stream = api.with("Last-Event-ID", "done").stream("/api/queue/stream?" + inGroup)) {
            assertThat(stream.status()).isEqualTo(204);
        }
    }
}
