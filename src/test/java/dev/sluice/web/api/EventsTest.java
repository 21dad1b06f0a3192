package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Bodies.object;
import static java.time.Duration.ofMillis;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.SseReader.Frame;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class EventsTest extends HttpTest {
    private final String history = "/api/events?after=0&" + inGroup;

    @Test
    void everyChangeOfStatusIsAnEventWithARisingId() {
        provider.answer(
                model,
                Reply.error(500, "server_error", "Oops.").header("retry-after-ms", 20),
                Reply.error(400, "bad", "Refused outright."),
                Reply.echo());
        api.await(api.submit(chat("a")), "failed");
        api.retry(id("a"));

        try (SseReader stream = api.stream(history)) {
            List<Frame> frames = stream.next(8);
            List<JsonNode> events = frames.stream().map(Frame::json).toList();

            assertThat(String.join(" ", each(events, "status")))
                    .isEqualTo("queued processing queued processing failed queued processing completed");
            assertThat(frames).extracting(Frame::event).containsOnly("task");
            assertThat(frames)
                    .extracting(frame -> Long.parseLong(frame.id()))
                    .isSorted()
                    .doesNotHaveDuplicates();
            assertThat(events)
                    .allSatisfy(event -> assertThat(event.properties())
                            .containsAll(object("id", id("a"), "queue", name, "group", name)
                                    .properties()));
            assertThat(events).extracting(event -> instant(event, "at")).isSorted();
            assertThat(events.get(4).path("error").asText()).contains("Refused outright.");
        }
    }

    @Test
    void withNoCursorAStreamStartsFromNowAndKeepsToItsFilter() {
        api.complete(chat("before"));

        try (SseReader byGroup = api.stream("/api/events?" + inGroup);
                SseReader byQueue = api.stream("/api/events?" + inQueue);
                SseReader all = api.stream("/api/events")) {
            api.complete(chat("neither").put("queue", "bulk").put("group", id("other")));
            api.complete(chat("both"));

            assertThat(byGroup.next().json().path("id").asText()).isEqualTo(id("both"));
            assertThat(byQueue.next().json().path("id").asText()).isEqualTo(id("both"));
            assertThat(all.until(frame -> frame.raw().contains(id("both"))))
                    .filteredOn(frame -> frame.raw().contains(name))
                    .extracting(frame -> frame.json().path("id").asText())
                    .containsExactly(id("neither"), id("neither"), id("neither"), id("both"));
        }
    }

    @Test
    void anIdleStreamOpensAtOnceAndIsKeptOpenByComments() {
        try (SseReader idle = api.stream("/api/events?" + inGroup)) {
            assertThat(idle.header("X-Accel-Buffering")).isEqualTo("no");
            assertThat(List.of(idle.nextWrite(), idle.nextWrite())).allMatch(write -> write.matches(":.*\n\n"));
        }
    }

    @Test
    void aClientThatKeepsReconnectingSeesNoGapOrRepeat() {
        provider.answer(model, Reply.echo().withAmpleQuota().after(ofMillis(10)));
        api.setQueue(name, "concurrency", 4);
        api.submitAll(chats(100));

        // As an EventSource does: the same URL each time, and a header that overrides its cursor.
        List<Frame> pieced = new ArrayList<>();
        Client reconnecting = api;
        while (pieced.size() < 300) {
            try (SseReader stream = reconnecting.stream(history)) {
                pieced.addAll(stream.next(20));
            }
            reconnecting =
                    api.with("Last-Event-ID", pieced.get(pieced.size() - 1).id());
        }

        try (SseReader whole = api.stream(history);
                SseReader rest =
                        api.stream("/api/events?after=" + pieced.get(99).id() + "&" + inGroup)) {
            assertThat(pieced).isEqualTo(whole.next(300));
            assertThat(rest.next()).isEqualTo(pieced.get(100));
        }
        assertThat(pieced.stream()
                        .collect(groupingBy(frame -> frame.json().path("status").asText(), counting())))
                .isEqualTo(Map.of("queued", 100L, "processing", 100L, "completed", 100L));
    }

    @Test
    void aClientThatStopsReadingHoldsUpNobodyAndLosesNothing() {
        // About 8 MB of events, which is more than the sockets between the two can hold.
        int count = 8000;
        String padding = "x".repeat(180);
        api.setQueue(name, "paused", true);

        try (SseReader stalled = api.stream("/api/events?" + inQueue)) {
            api.submitAll(IntStream.range(0, count)
                    .mapToObj(i -> chat(padding + i).put("group", id(padding)))
                    .toList());
            api.post("/api/queue/cancel?" + inQueue).expect(200);

            try (SseReader reading = api.stream("/api/events?" + inGroup)) {
                api.complete(chat("meanwhile").put("queue", "bulk"));
                assertThat(reading.next(3).get(2).json().path("status").asText())
                        .isEqualTo("completed");
            }

            assertThat(stalled.next(2 * count))
                    .extracting(frame -> Long.parseLong(frame.id()))
                    .isSorted()
                    .doesNotHaveDuplicates();
        }
    }
}
