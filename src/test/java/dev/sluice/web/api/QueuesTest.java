package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** That settings reach the gate. The gate's own timing is tested on a controlled clock. */
@QuarkusTest
class QueuesTest extends HttpTest {
    private static final int HOUR = 3_600_000;
    private static final String UNLIMITED = """
            {"concurrency": null, "intervalCap": null, "interval": null,
             "carryoverIntervalCount": false, "strict": false, "paused": false}""";

    @Test
    void theDefaultQueueIsOneAtATimeAndOthersHaveNoLimits() {
        assertSettings("default", """
                {"concurrency": 1, "intervalCap": 1, "interval": 1000,
                 "carryoverIntervalCount": true, "strict": false, "paused": false}""");
        assertSettings("bulk", UNLIMITED);
        assertSettings(name, UNLIMITED);
    }

    @Test
    void theDefaultQueueStartsOneTaskASecond() {
        api.submitAll(
                chats(3).stream().map(task -> task.put("queue", "default")).toList());

        api.await(id(2), "completed");

        // Fixed windows let two starts fall close together, but never three.
        assertThat(Duration.between(instant(api.task(id(0)), "startedAt"), instant(api.task(id(2)), "startedAt")))
                .isGreaterThan(ofMillis(950));
    }

    @Test
    void aChangeTouchesOnlyTheFieldsSentAndNullLiftsALimit() {
        api.setQueue(name, "concurrency", 4, "intervalCap", 10, "interval", 500);

        api.setQueue(name, "strict", true, "concurrency", null);

        assertSettings(name, "{\"concurrency\": null, \"intervalCap\": 10, \"interval\": 500, \"strict\": true}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            concurrency | {"concurrency": 0}
            concurrency | {"concurrency": 1.5}
            concurrency | {"concurrency": "many"}
            intervalCap | {"intervalCap": 0, "interval": 1000}
            interval    | {"intervalCap": 5, "interval": -1}
            strict      | {"strict": true}
            paused      | {"paused": "yes"}
            concurency  | {"concurency": 2, "paused": true}
            """)
    void aBadSettingIsNamedAndChangesNothing(String field, String body) {
        api.put("/api/queues/" + name, parse(body)).expectProblem(400, field);

        assertSettings(name, UNLIMITED);
    }

    @Test
    void concurrencyHoldsAndCanBeChangedWhileTasksRun() {
        warmUp(model);
        var latch = new Latch();
        provider.answer(model, Reply.echo().withAmpleQuota().after(latch));
        api.setQueue(name, "concurrency", 2);
        api.submitAll(chats(6));
        assertStartsStopAt(2, "concurrency");

        api.setQueue(name, "concurrency", 4);
        assertStartsStopAt(4, "concurrency");

        api.setQueue(name, "concurrency", 1);
        latch.release();
        api.awaitCount(inGroup, "completed", 6);
        assertThat(provider.calls(model)).noneMatch(Call::closedEarly);
    }

    @ParameterizedTest(name = "strict: {0}")
    @ValueSource(booleans = {false, true})
    void anIntervalCapHoldsAndAChangeGrantsNoFreshBurst(boolean strict) {
        api.setQueue(name, "intervalCap", 2, "interval", HOUR, "strict", strict);
        api.submitAll(chats(6));
        assertStartsStopAt(2, "interval");
        assertThat(instant(api.snapshot(inGroup).path("waiting"), "until"))
                .isBetween(Instant.now().plusSeconds(3400), Instant.now().plusMillis(HOUR));

        api.setQueue(name, "intervalCap", 3);

        assertStartsStopAt(3, "interval");
    }

    @Test
    void aRetryIsAStartLikeAnyOther() {
        provider.answer(model, Reply.error(500, "server_error", "Oops.").header("retry-after-ms", 20), Reply.echo());
        api.setQueue(name, "intervalCap", 1, "interval", HOUR);

        api.submit(chat("a"));

        assertStartsStopAt(1, "interval");
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void aPausedQueueAcceptsTasksStartsNoneAndLetsRunningOnesFinish() {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        api.submit(chat("running"));
        provider.awaitCalls(model, 1);

        api.setQueue(name, "paused", true);
        api.submit(chat("held"));
        latch.release();

        api.await(id("running"), "completed");
        assertStartsStopAt(1, "paused");
        assertThat(api.task(id("held")).at("/waiting/reason").asText()).isEqualTo("paused");
        api.setQueue(name, "paused", false);
        api.await(id("held"), "completed");
    }

    private void assertStartsStopAt(int starts, String reason) {
        Runnable count = () -> assertThat(provider.prompts(model))
                .filteredOn(prompt -> !prompt.equals("warm-up"))
                .hasSize(starts);
        eventually(count::run);
        api.awaitWaiting(inGroup, reason);
        throughout(ofMillis(200), count);
    }

    private void assertSettings(String queue, String expected) {
        assertThat(api.get("/api/queues").expect(200).path("items"))
                .filteredOn(listed -> listed.path("name").asText().equals(queue))
                .singleElement()
                .satisfies(listed -> assertThat(listed.properties())
                        .containsAll(parse(expected).properties()));
    }
}
