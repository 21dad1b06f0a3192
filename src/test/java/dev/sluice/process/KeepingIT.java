package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.text;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static dev.sluice.testing.SharedService.CALLBACK_SECRET;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.StoreFiles;
import dev.sluice.testing.StoreKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a store must keep across {@code kill -9}, and what it must not keep at all. */
class KeepingIT {
    @AutoClose
    private final MockProvider provider = new MockProvider();

    @ParameterizedTest
    @EnumSource
    void anOwedCallbackAndASpentBudgetOutlastACrash(StoreKind store) {
        try (SluiceProcess sluice = withCallbacks(store).start()) {
            Client api = sluice.client();
            provider.on(KeepingIT::isCallback, call -> Reply.stall());
            api.complete(task("m", "hello").put("callbackUrl", provider.url("/hook")));
            provider.awaitCalls(KeepingIT::isCallback, 1);
            provider.answer("m", Reply.stall());
            api.setQueue("frugal", "tokenBudget", 3500);
            api.submitAll(IntStream.range(0, 6).mapToObj(KeepingIT::capped).toList());
            provider.awaitCalls("m", 1 + 3);
            JsonNode before = api.setQueue("frugal");
            assertThat(before.path("tokensUsed").asLong()).isZero();
            assertThat(before.path("tokensReserved").asLong()).isGreaterThan(3000);

            sluice.kill();
            provider.on(call -> true, call -> Reply.echo().withAmpleQuota());
            sluice.start();

            List<Call> callbacks = provider.awaitCalls(KeepingIT::isCallback, 2);
            assertThat(callbacks.get(1).header("webhook-id"))
                    .isEqualTo(callbacks.get(0).header("webhook-id"));
            assertThat(callbacks.get(1).text()).isEqualTo(callbacks.get(0).text());
            api.awaitCount("queue=frugal", "queued", 6);
            api.awaitWaiting("queue=frugal", "token_budget");
            throughout(
                    Duration.ofMillis(500),
                    () -> assertThat(provider.calls("m")).hasSize(1 + 3));
            JsonNode after = api.setQueue("frugal");
            assertThat(after.path("tokensUsed")).isEqualTo(before.path("tokensReserved"));
            assertThat(after.path("tokensReserved").asLong()).isZero();
            api.setQueue("frugal", "tokenBudget", 10_000);
            api.awaitCount("group=frugal", "completed", 6);
        }
    }

    @ParameterizedTest
    @EnumSource
    void noCopyOfErasedOrExpiredTextIsLeft(StoreKind store) throws SQLException {
        try (SluiceProcess sluice = withCallbacks(store).start()) {
            Client api = sluice.client();
            api.complete(task("m", "BYSTANDER"));
            api.complete(task("m", "PRIVATE prompt ".repeat(2000))
                    .put("id", "alone")
                    .put("title", "PRIVATE title")
                    .put("callbackUrl", provider.url("/hook?PRIVATE")));
            provider.answer("bad", Reply.error(400, "invalid_request_error", "PRIVATE error"));
            api.await(api.submit(task("bad", "PRIVATE").put("group", "g")), "failed");
            provider.answer("live", Reply.error(400, "invalid_request_error", "PRIVATE words of a relayed call"));
            api.post("/v1/chat/completions", Bodies.chatInput("live", "PRIVATE"))
                    .expect(400);
            provider.answer(
                    "writer",
                    Reply.saying(text(object("title", "PRIVATE", "summary", "PRIVATE summary")
                            .setAll(object(
                                    "keyConclusions", List.of(), "codeSnippets", List.of(), "tags", List.of())))));
            ObjectNode digest = object("text", "PRIVATE text", "collection", "c", "chatModel", "writer");
            api.complete(object("type", "digest", "queue", "bulk", "group", "g", "input", digest));
            assertThat(StoreFiles.of(sluice))
                    .contains("PRIVATE prompt", "PRIVATE title", "PRIVATE error", "PRIVATE summary");

            assertThat(api.delete("/api/tasks/alone").status()).isEqualTo(204);
            assertThat(api.delete("/api/tasks?group=g").status()).isEqualTo(204);

            eventually(
                    () -> assertThat(StoreFiles.of(sluice).contains("PRIVATE")).isFalse());
            assertThat(StoreFiles.of(sluice)).contains("BYSTANDER");

            sluice.kill();
            sluice.with("SLUICE_RETENTION", "1s").start();

            eventually(() ->
                    assertThat(StoreFiles.of(sluice).contains("BYSTANDER")).isFalse());
            eventually(() -> {
                try (SseReader events = api.stream("/api/events?after=1")) {
                    assertThat(events.next(1).get(0).event()).isEqualTo("reset");
                }
            });
        }
    }

    private SluiceProcess withCallbacks(StoreKind store) {
        return SluiceProcess.on(store, provider)
                .with("SLUICE_CALLBACK_HOSTS", "127.0.0.1")
                .with("SLUICE_CALLBACK_SECRET", CALLBACK_SECRET);
    }

    private static boolean isCallback(Call call) {
        return call.path().equals("/hook");
    }

    private static ObjectNode task(String model, String prompt) {
        return chatTask(model, prompt).put("queue", "bulk");
    }

    private static ObjectNode capped(int number) {
        ObjectNode task = chatTask("m", "n" + number).put("queue", "frugal").put("group", "frugal");
        task.withObjectProperty("input").put("max_tokens", 1000);
        return task;
    }
}
