package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Bodies.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.Echo;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.SseReader.Frame;
import dev.sluice.testing.StoreKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code kill -9} in the middle of a backlog, then a restart. */
class CrashIT {
    private static final int BACKLOG = 120;
    private static final int ANSWERED_BEFORE = 40;
    private static final int IN_FLIGHT = 8;
    private static final String NOTE = text(object("title", "Pools", "summary", "Size the pool to the cores.")
            .setAll(object(
                    "keyConclusions", List.of("Small is fast"), "codeSnippets", List.of(), "tags", List.of("db"))));

    @AutoClose
    private final MockProvider provider = new MockProvider();

    /** One crash serves every check, since each start of the JVM takes seconds. */
    @ParameterizedTest
    @EnumSource
    void nothingIsLostAndOnlyRequestsInFlightAreRepeated(StoreKind store) {
        try (SluiceProcess sluice = SluiceProcess.on(store, provider).start()) {
            Client api = sluice.client();
            useUpAnHourlyQueue(api);
            stopADigestAfterItsSummary(api);
            provider.answer("once", Reply.stall());
            api.submit(chatTask("once", "once")
                    .put("id", "once")
                    .put("queue", "bulk")
                    .put("maxRetries", 0));
            provider.awaitCalls("once", 1);
            stopAPack(api);
            List<String> inFlight = stopABacklogMidway(api);
            List<Frame> seen;
            try (SseReader events = api.stream("/api/events?after=0&group=backlog")) {
                seen = events.next(BACKLOG + ANSWERED_BEFORE);
            }
            api.submit(chatTask("last", "last").put("id", "last").put("queue", "hourly"));

            sluice.kill();
            provider.on(
                    call -> !call.model().equals("writer"), call -> Reply.echo().withAmpleQuota());
            sluice.start();

            // Health checks are all that the service has been asked since it came back.
            provider.awaitCalls("backlog", BACKLOG + IN_FLIGHT);
            api.awaitCount("group=backlog", "completed", BACKLOG);
            assertEachTaskHasItsAnswerAndItsLedger(api, inFlight);
            assertEventsResume(api, seen);

            assertThat(api.await("digest", "completed").at("/result/note/title").asText())
                    .isEqualTo("Pools");
            assertThat(provider.calls("writer")).as("summary requests").hasSize(1);

            assertThePackWasSentAgain(api);

            assertThat(api.await("once", "failed").path("errorCode").asText()).isEqualTo("interrupted");
            assertThat(provider.calls("once")).hasSize(1);

            assertThat(api.task("last").at("/waiting/reason").asText())
                    .as("a restart grants no fresh burst")
                    .isEqualTo("interval");
        }
    }

    private static void useUpAnHourlyQueue(Client api) {
        api.setQueue("hourly", "intervalCap", 1, "interval", 3_600_000);
        api.complete(chatTask("first", "first").put("queue", "hourly"));
    }

    private void stopADigestAfterItsSummary(Client api) {
        provider.answer("writer", Reply.saying(NOTE));
        provider.answer("embedder", Reply.stall());
        JsonNode input =
                object("text", "How large should a pool be?", "chatModel", "writer", "embeddingModel", "embedder");
        api.submit(object("id", "digest", "type", "digest", "queue", "bulk", "input", input));
        provider.awaitCalls("embedder", 1);
    }

    private void stopAPack(Client api) {
        provider.answer("packed", Reply.stall());
        api.submitAll(Stream.of("a", "b")
                .map(text ->
                        object("id", text, "type", "embeddings", "input", object("model", "packed", "input", text)))
                .toList());
        provider.awaitCalls("packed", 1);
    }

    private static void assertThePackWasSentAgain(Client api) {
        for (String text : List.of("a", "b")) {
            assertThat(api.await(text, "completed")
                            .at("/result/data/0/embedding")
                            .valueStream())
                    .map(JsonNode::floatValue)
                    .isEqualTo(Echo.embedding(text));
            assertThat(each(api.requests(text), "outcome")).containsExactly("unknown", "ok");
            assertThat(each(api.requests(text), "sharedBy")).startsWith("2");
        }
    }

    /** Returns the prompts of the requests left in flight. */
    private List<String> stopABacklogMidway(Client api) {
        var calls = new AtomicInteger();
        provider.on(
                "backlog",
                call -> calls.incrementAndGet() <= ANSWERED_BEFORE
                        ? Reply.echo().withAmpleQuota()
                        : Reply.stall());
        api.setQueue("work", "concurrency", IN_FLIGHT);
        api.submitAll(IntStream.range(0, BACKLOG)
                .mapToObj(i -> chatTask("backlog", "task-" + i)
                        .put("id", "task-" + i)
                        .put("queue", "work")
                        .put("group", "backlog"))
                .toList());
        api.awaitCount("group=backlog", "completed", ANSWERED_BEFORE);
        provider.awaitCalls("backlog", ANSWERED_BEFORE + IN_FLIGHT);
        return provider.prompts("backlog").subList(ANSWERED_BEFORE, ANSWERED_BEFORE + IN_FLIGHT);
    }

    private void assertEachTaskHasItsAnswerAndItsLedger(Client api, List<String> inFlight) {
        List<String> sent = provider.prompts("backlog");
        assertThat(api.ids("group=backlog")).hasSize(BACKLOG).allSatisfy(id -> {
            List<String> outcomes = inFlight.contains(id) ? List.of("unknown", "ok") : List.of("ok");
            assertThat(said(api.task(id))).isEqualTo(id);
            assertThat(each(api.requests(id), "outcome")).isEqualTo(outcomes);
            assertThat(Collections.frequency(sent, id)).isEqualTo(outcomes.size());
        });
    }

    private static void assertEventsResume(Client api, List<Frame> seen) {
        // Queued, processing and completed for each task; queued and processing again for each one interrupted.
        int total = 3 * BACKLOG + 2 * IN_FLIGHT;
        Client resuming = api.with("Last-Event-ID", seen.get(seen.size() - 1).id());
        try (SseReader rest = resuming.stream("/api/events?group=backlog");
                SseReader whole = api.stream("/api/events?after=0&group=backlog")) {
            List<Frame> pieced = new ArrayList<>(seen);
            pieced.addAll(rest.next(total - seen.size()));

            assertThat(pieced).isEqualTo(whole.next(total));
            assertThat(pieced)
                    .extracting(frame -> Long.parseLong(frame.id()))
                    .isSorted()
                    .doesNotHaveDuplicates();
            assertThat(pieced)
                    .filteredOn(frame -> frame.json().path("status").asText().equals("completed"))
                    .extracting(frame -> frame.json().path("id").asText())
                    .hasSize(BACKLOG)
                    .doesNotHaveDuplicates();
        }
    }
}
