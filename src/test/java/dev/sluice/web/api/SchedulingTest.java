package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Patience.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class SchedulingTest extends HttpTest {
    @Test
    void higherPrioritiesStartFirstAndEqualOnesInArrivalOrder() {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        api.setQueue(name, "concurrency", 1);
        int[] priorities = {1, 0, 1, 1, 2, -1};
        for (int i = 0; i < priorities.length; i++) {
            api.submit(chat("ABCDEF".charAt(i)).put("priority", priorities[i]));
            provider.awaitCalls(model, 1);
        }

        latch.release();

        api.awaitCount(inGroup, "completed", 6);
        assertThat(provider.prompts(model)).containsExactly("A", "E", "C", "D", "B", "F");
    }

    @Test
    void groupsTakeTurnsAndEachRunsInArrivalOrder() {
        api.setQueue(name, "concurrency", 1, "paused", true);
        api.submitAll(Stream.of("a1", "a2", "a3", "b1", "b2", "b3")
                .map(label -> chat(label).put("group", id(label.charAt(0))))
                .toList());

        api.setQueue(name, "paused", false);

        provider.awaitCalls(model, 6);
        assertThat(String.join(" ", provider.prompts(model))).isIn("a1 b1 a2 b2 a3 b3", "b1 a1 b2 a2 b3 a3");
    }

    @Test
    void oneTaskStartsWithinTwoTurnsBehindTenThousandOfAnotherGroup() {
        var latch = new Latch();
        provider.on(
                model,
                call -> call.prompt().equals("late")
                        ? Reply.stall()
                        : Reply.echo().after(latch));
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(10_000));
        provider.awaitCalls(model, 1);

        api.submit(chat("late").put("group", id("late")));
        latch.release();

        eventually(() -> assertThat(provider.prompts(model)).contains("late"));
        assertThat(provider.prompts(model).indexOf("late")).isLessThanOrEqualTo(2);
    }

    @Test
    void aTaskWaitsForItsNotBeforeAndBlocksNothingBehindIt() {
        api.setQueue(name, "concurrency", 1);
        api.submit(chat("next-year").put("notBefore", "2999-01-01T09:00:00+09:00"));
        Instant soon = Instant.now().plusSeconds(1).truncatedTo(ChronoUnit.MILLIS);
        api.submit(chat("soon").put("notBefore", soon.toString()));

        api.await(id("soon"), "completed");

        assertThat(provider.calls(model))
                .singleElement()
                .satisfies(call -> assertThat(call.arrivedAt()).isAfterOrEqualTo(soon));
        JsonNode waiting = api.task(id("next-year")).path("waiting");
        assertThat(waiting.path("reason").asText()).isEqualTo("not_before");
        assertThat(instant(waiting, "until")).isEqualTo("2999-01-01T00:00:00Z");
    }

    @Test
    void aTaskStillWaitingAtItsDeadlineExpiresUnsent() {
        api.setQueue(name, "paused", true);
        Instant deadline = Instant.now().plusSeconds(1).truncatedTo(ChronoUnit.MILLIS);

        JsonNode task = api.await(api.submit(chat("a").put("deadline", deadline.toString())), "failed");

        assertThat(task.path("errorCode").asText()).isEqualTo("expired");
        assertThat(instant(task, "finishedAt")).isAfterOrEqualTo(deadline);
        assertThat(provider.calls(model)).isEmpty();
    }

    @Test
    void aTaskWhoseDeadlineHasPassedIsNeverSent() {
        JsonNode task = api.await(api.submit(chat("a").put("deadline", "2020-01-01T00:00:00Z")), "failed");

        assertThat(task.path("errorCode").asText()).isEqualTo("expired");
        assertThat(provider.calls(model)).isEmpty();
    }

    @Test
    void aTimeoutCoversTheWholeRequestAndClosesItsConnection() {
        Map<String, Reply> slowWays = Map.of(
                "silent", Reply.stall(),
                "mid-body", Reply.stallMidBody(),
                "trickle", Reply.chunks(call -> Stream.generate(() -> "\n")).paced(ofMillis(100)));
        slowWays.forEach((way, reply) -> {
            provider.answer(model + way, reply);
            api.submit(chat(model + way, way).put("timeout", 1).put("maxRetries", 0));
        });

        for (String way : slowWays.keySet()) {
            JsonNode task = api.await(id(way), "failed");
            assertThat(task.path("errorCode").asText()).as(way).isEqualTo("timeout");
            eventually(() ->
                    assertThat(provider.calls(model + way)).singleElement().matches(Call::closedEarly));
            assertThat(provider.calls(model + way).get(0).closedEarlyAt())
                    .as(way)
                    .isBetween(
                            instant(task, "startedAt").plusMillis(900),
                            instant(task, "finishedAt").plusSeconds(1));
        }
    }
}
