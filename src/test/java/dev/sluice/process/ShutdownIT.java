package dev.sluice.process;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.Scrape;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.StoreKind;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShutdownIT {
    private static final List<Integer> CLEAN_EXITS = List.of(0, 128 + 15);

    @AutoClose
    private final MockProvider provider = new MockProvider();

    @ParameterizedTest
    @EnumSource
    void sigtermLetsRequestsFinishStartsNothingAndQueuesTheRestAgain(StoreKind store) {
        var latch = new Latch();
        provider.answer("finishing", Reply.echo().after(latch));
        provider.answer("endless", Reply.stall(), Reply.echo());
        try (SluiceProcess sluice = SluiceProcess.on(store, provider)
                .with("SLUICE_SHUTDOWN_GRACE", "5s")
                .start()) {
            Client api = sluice.client();
            api.setQueue("pair", "concurrency", 2);
            api.submitAll(List.of(task("finishing"), task("endless")));
            provider.awaitCalls(call -> true, 2);
            api.submit(task("waiting"));
            CompletableFuture<Answer> waiter = inBackground(() -> api.get("/api/tasks/waiting?wait=60"));
            throughout(ofMillis(300), () -> assertThat(waiter).isNotDone());

            try (SseReader events = api.stream("/api/events?group=quiet")) {
                assertThat(dispatches(api)).isTrue();
                Instant signalled = Instant.now();
                sluice.terminate();
                // Readiness falls a moment sooner, and a permit freed in between would still be used.
                eventually(() -> assertThat(dispatches(api)).isFalse());
                api.get("/q/health/ready").expect(503);
                latch.release();

                assertThat(sluice.awaitExit()).isIn(CLEAN_EXITS);
                assertThat(provider.calls("endless").get(0).closedEarlyAt())
                        .isBetween(signalled.plusSeconds(5), signalled.plusSeconds(20));
                assertThat(events.nextOrEnd()).isNull();
            }
            assertThat(waiter.join().expect(200).path("status").asText()).isEqualTo("queued");
            assertThat(provider.calls()).hasSize(2);
            assertThat(sluice.output()).doesNotContain("ERROR", "WARN");

            sluice.with("SLUICE_SHUTDOWN_GRACE", "50s").start();
            api.awaitCount("group=all", "completed", 3);
            assertThat(provider.calls("finishing")).hasSize(1);
            assertThat(provider.calls("endless")).hasSize(2);

            Instant signalled = Instant.now();
            sluice.terminate();
            assertThat(sluice.awaitExit()).isIn(CLEAN_EXITS);
            assertThat(Instant.now())
                    .as("an idle service does not sit out its grace")
                    .isBefore(signalled.plusSeconds(20));
        }
    }

    @Test
    void aSecondSignalCutsOffAndTheTasksKeepTheirPlaces() {
        provider.answer("first", Reply.stall(), Reply.echo());
        provider.answer("live", Reply.stall());
        try (SluiceProcess sluice =
                SluiceProcess.on(StoreKind.selected(), provider).start()) {
            Client api = sluice.client();
            api.setQueue("pair", "concurrency", 1);
            api.submitAll(List.of(task("first").put("maxRetries", 1), task("second")));
            var liveCall = inBackground(() -> api.post("/v1/chat/completions", Client.JSON, """
                    {"model": "live", "messages": [{"role": "user", "content": "Hello"}]}"""));
            provider.awaitCalls(call -> true, 2);

            sluice.terminate();
            eventually(() -> assertThat(sluice.output()).contains("Requests in flight have 600 s"));
            throughout(ofMillis(500), () -> assertThat(provider.calls()).allMatch(Call::inFlight));
            sluice.terminate();

            assertThat(sluice.awaitExit()).isIn(CLEAN_EXITS);
            eventually(() -> assertThat(liveCall).isDone());
            assertThat(sluice.output()).doesNotContain("ERROR", "WARN");
            sluice.start();
            api.awaitCount("group=all", "completed", 2);
            assertThat(provider.calls(call -> !call.model().equals("live")))
                    .map(Call::model)
                    .containsExactly("first", "first", "second");
        }
    }

    private static boolean dispatches(Client api) {
        return Scrape.of(api).sum("sluice_dispatching") == 1;
    }

    private static ObjectNode task(String name) {
        return chatTask(name, name).put("id", name).put("queue", "pair").put("group", "all");
    }
}
