package dev.sluice.dispatch;

import static dev.sluice.dispatch.DispatchRig.chat;
import static dev.sluice.dispatch.DispatchRig.ok;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.dispatch.DispatchRig.Arrival;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.testing.Patience;
import dev.sluice.testing.Reply;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Back-offs, hints, due times and time-outs, to the millisecond. */
class WaitsOnTheClockTest {
    private final DispatchRig rig = new DispatchRig().begin();

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {429, 500})
    void aLoneTaskThatAlwaysFailsSendsFourRequestsWhileOthersUseThePermit(int status) {
        rig.latencyMs = call -> 0;
        rig.answer(call -> call.prompt().equals("a") ? Reply.error(status, "trouble", "Not now.") : ok());
        rig.setQueue("bulk", "concurrency", 1);
        rig.add(List.of(chat("a")));
        rig.runUntil(
                ofSeconds(4), () -> rig.arrivals.size() == 3 && rig.counts().processing() == 0);

        ObjectNode other = chat("other");
        other.withObject("input").put("model", "other");
        rig.add(List.of(other));
        rig.runUntil(ofMillis(1), () -> rig.counts().completed() == 1);
        assertThat(rig.task("a").status()).isEqualTo(Status.QUEUED);
        rig.finishWithin(ofSeconds(6));

        assertThat(rig.task("a").failure().message()).contains("Not now.");
        assertThat(rig.task("a").attemptCounts().attempts()).isEqualTo(4);
        List<Arrival> sent = rig.arrivals("a");
        assertThat(sent).hasSize(4);
        for (int retry = 1; retry <= 3; retry++) {
            long wait = 1000L << (retry - 1);
            assertThat(sent.get(retry).at() - sent.get(retry - 1).at()).isBetween(wait, wait + wait / 4);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "429, Retry-After, 2, 2000",
        "429, retry-after-ms, 2000, 2000",
        "429, Retry-After, 'Fri, 15 Jan 2027 08:00:04 GMT', 4000",
        "503, Retry-After, 2, 2000",
        "503, Retry-After, 120, 120000"
    })
    void retryAfterIsHonouredInAllItsForms(int status, String header, String value, long askedMs) {
        rig.latencyMs = call -> 0;
        rig.answer(call ->
                rig.arrivals.isEmpty() ? Reply.error(status, "busy", "Busy.").header(header, value) : ok());
        rig.add(List.of(chat("a")));

        rig.finishWithin(ofMinutes(3));

        assertThat(rig.task("a").status()).isEqualTo(Status.COMPLETED);
        assertThat(rig.arrivals).hasSize(2);
        assertThat(rig.arrivals.get(1).at()).isBetween(askedMs, askedMs + askedMs / 4);
    }

    @Test
    void aTaskCancelledInBackOffOrInFlightSendsNothingMore() {
        rig.latencyMs = call -> call.prompt().equals("in-flight") ? 3_600_000 : 0;
        rig.answer(call -> Reply.error(500, "server_error", "Oops.").header("Retry-After", 2));
        rig.add(List.of(chat("backing-off"), chat("in-flight")));
        rig.runFor(ofSeconds(1));
        assertThat(rig.task("backing-off").dueAt()).isPositive();

        rig.cancelAll();
        rig.runFor(ofMinutes(20));

        assertThat(rig.arrivals).extracting(Arrival::prompt).containsExactly("backing-off", "in-flight");
        assertThat(rig.counts().cancelled()).isEqualTo(2);
    }

    @Test
    void aTaskWaitsForItsNotBeforeAndBlocksNothingBehindIt() {
        rig.setQueue("bulk", "concurrency", 1);
        rig.add(List.of(
                chat("next-year").put("notBefore", rig.timeIn(Duration.ofDays(365))),
                chat("soon").put("notBefore", rig.timeIn(ofMinutes(1)))));

        rig.runFor(ofMinutes(2));

        assertThat(rig.arrivals).extracting(Arrival::prompt, Arrival::at).containsExactly(tuple("soon", 60_000L));
    }

    @Test
    void aDeadlineEndsAWaitInTheQueueARequestInFlightAndABackOff() {
        rig.latencyMs = call -> call.prompt().equals("in-flight") ? 3_600_000 : 0;
        rig.answer(call -> Reply.error(503, "overloaded", "Busy.").header("Retry-After", 25));
        rig.setQueue("bulk", "concurrency", 1);
        List<String> ids = List.of("backing-off", "in-flight", "unsent");
        rig.add(ids.stream()
                .map(id -> chat(id).put("deadline", rig.timeIn(ofSeconds(10))))
                .toList());

        rig.runFor(ofMinutes(1));

        assertThat(ids).allSatisfy(id -> {
            assertThat(rig.task(id).failure()).isEqualTo(Failure.EXPIRED);
            assertThat(rig.finishedAt(id)).isEqualTo(10_000);
        });
        assertThat(rig.arrivals).extracting(Arrival::prompt).containsExactly("backing-off", "in-flight");
        Patience.eventually(
                () -> assertThat(rig.arrivals.get(1).call().closedEarly()).isTrue());
    }

    @Test
    void aTimeOutCountsFromTheRequestAndIsRetried() {
        rig.latencyMs = call -> rig.arrivals.size() == 1 ? 3_600_000 : 999;
        rig.setQueue("bulk", "paused", true);
        rig.add(List.of(chat("a").put("timeout", 1)));
        rig.runFor(ofMinutes(1));
        rig.setQueue("bulk", "paused", false);

        rig.finishWithin(ofSeconds(4));

        assertThat(rig.task("a").status()).isEqualTo(Status.COMPLETED);
        assertThat(rig.arrivals).hasSize(2);
        assertThat(rig.arrivals.get(1).at()).isBetween(62_000L, 62_250L);
    }

    @Test
    void aRetryIsAStartAndALaterArrivalOfHigherPriorityPassesTheTaskAtTheGate() {
        rig.latencyMs = call -> 0;
        rig.answer(call -> rig.arrivals.isEmpty() ? Reply.error(500, "oops", "Oops.") : ok());
        rig.setQueue("bulk", "intervalCap", 1, "interval", 5000);
        rig.add(List.of(chat("a"), chat("b")));
        rig.runFor(ofSeconds(7));
        rig.add(List.of(chat("urgent").put("priority", 1)));

        rig.finishWithin(ofSeconds(10));

        assertThat(rig.arrivals).extracting(Arrival::prompt).containsExactly("a", "a", "urgent", "b");
        assertThat(rig.arrivals).extracting(Arrival::at).containsExactly(0L, 5000L, 10_000L, 15_000L);
    }
}
