package dev.sluice.ops;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.support.LogThrottle;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LogsIT {
    /** In every prompt, answer, error and key. */
    private static final String SECRET = "confidential";

    private final MockProvider provider = new MockProvider();
    private final SluiceProcess sluice = SluiceProcess.on(StoreKind.SQLITE, provider)
            .with("OPENAI_API_KEY", "sk-" + SECRET + "-0123456789")
            .with("SLUICE_API_KEYS", SECRET)
            .with("QUARKUS_LOG_CATEGORY__DEV_SLUICE__LEVEL", "DEBUG");
    private final Client api = sluice.client().withKey(SECRET);

    @BeforeAll
    void start() {
        sluice.start();
        // The last line of start-up, which comes after the service has begun to answer.
        eventually(() -> assertThat(sluice.output()).containsPattern("Installed features.*\\R"));
    }

    @AfterEach
    void nothingPrivateWasLogged() {
        assertThat(sluice.output()).doesNotContain(SECRET);
    }

    @AfterAll
    void stop() {
        sluice.close();
        provider.close();
    }

    @Test
    void successAndCallersMistakesAreNotLogged() {
        String before = sluice.output();

        api.complete(chatTask("fine", SECRET).put("queue", "bulk"));
        api.post("/v1/chat/completions", chatInput("fine", SECRET)).expect(200);
        api.post("/api/tasks", Client.JSON, "{\"input\": " + SECRET).expectProblem(400);
        sluice.client().withKey(SECRET + "-typo").get("/api/tasks").expectProblem(401);

        assertThat(sluice.output().substring(before.length()).lines()).allMatch(line -> line.contains("A hold ended"));
    }

    @Test
    void aFailedTaskGetsOneLineWhateverItsIdHolds() {
        provider.answer("long", Reply.error(400, "context_length_exceeded", "Too long: " + SECRET));
        String id = "a\"b\r\nERROR forged\u001b[2J\u2028%s{0}";

        api.await(api.submit(chatTask("long", SECRET).put("id", id).put("queue", "bulk")), "failed");

        eventually(() -> assertThat(lines("forged"))
                .singleElement()
                .asString()
                .endsWith("A task failed: id=\"a\\\"b\\r\\nERROR forged\\u001B[2J\\u2028%s{0}\" queue=\"bulk\""
                        + " model=\"long\" code=too_large attempts=1"));
    }

    @Test
    void manyFailuresGiveFewLines() {
        provider.on(
                call -> call.model().equals("flood") && call.prompt().equals(SECRET),
                call -> Reply.error(400, "invalid_request_error", SECRET).withAmpleQuota());
        api.submitAll(IntStream.range(0, 300)
                .mapToObj(i -> chatTask("flood", SECRET).put("group", "flood"))
                .toList());
        api.awaitCount("group=flood", "failed", 300);

        assertThat(lines("code=rejected")).hasSizeBetween(LogThrottle.LINES, 2 * LogThrottle.LINES);
    }

    @Test
    void aHoldIsLoggedWhenItBeginsAndEnds() {
        String fields = "provider=\"default\" model=\"broke\" reason=no_credit";
        provider.answer("broke", Reply.error(429, "insufficient_quota", "No credit for " + SECRET));
        String id = api.submit(chatTask("broke", SECRET).put("queue", "bulk"));
        eventually(() -> assertThat(lines("A hold began: " + fields)).hasSize(1));

        provider.answer("broke", Reply.echo());
        api.post("/api/providers/default/resume").expect(200);
        api.await(id, "completed");

        eventually(
                () -> assertThat(lines("A hold ended: " + fields + " seconds=")).hasSize(1));
        assertThat(lines("A hold began: " + fields)).hasSize(1);
    }

    private List<String> lines(String part) {
        return sluice.output().lines().filter(line -> line.contains(part)).toList();
    }
}
