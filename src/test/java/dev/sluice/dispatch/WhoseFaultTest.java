package dev.sluice.dispatch;

import static dev.sluice.dispatch.DispatchRig.chat;
import static dev.sluice.dispatch.DispatchRig.chats;
import static dev.sluice.dispatch.DispatchRig.ok;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.dispatch.DispatchRig.Arrival;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.testing.Call;
import dev.sluice.testing.Reply;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whether the provider or a task is at fault is found out by experiment, in wordings that are in no list. */
class WhoseFaultTest {
    private final DispatchRig rig = new DispatchRig().begin();

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 422})
    void anAccountErrorInUnknownWordsFailsThreeTasksAtMostAndHoldsTheRest(int status) {
        var served = new AtomicInteger();
        rig.answer(call -> served.incrementAndGet() <= 5
                ? ok()
                : Reply.error(status, "e_" + served, "Ledger " + served + " is frozen by treasury."));
        rig.add(chats("t", 200));

        rig.runFor(ofMinutes(2));
        assertThat(rig.counts().failed()).isLessThanOrEqualTo(3);
        assertThat(rig.hold().reason()).isEqualTo(Reason.REJECTED);
        assertThat(rig.hold().detail()).contains("is frozen by treasury");

        rig.answer(call -> ok());
        rig.finishWithin(ofSeconds(45));
        assertThat(rig.counts().failed()).isLessThanOrEqualTo(3);
        assertThat(rig.hold()).isNull();
    }

    @ParameterizedTest(name = "each in other words: {0}")
    @ValueSource(booleans = {false, true})
    void aFieldThatEveryTaskHasFailsThemAllPromptlyWithNoHold(boolean varied) {
        rig.answer(call -> call.json().has("flavour")
                ? Reply.error(400, "nope", (varied ? spelled(call) : "") + " We do not do flavours.")
                : ok());
        List<ObjectNode> tasks = chats("t", 300);
        tasks.forEach(task -> task.withObject("input").put("flavour", "mint"));
        rig.add(tasks);

        rig.runUntil(ofSeconds(30), () -> rig.counts().active() == 0 || rig.hold() != null);

        assertThat(rig.counts().failed()).isEqualTo(300);
        assertThat(mostRequestsOfATask()).isLessThanOrEqualTo(2);
        long probes = rig.store.read(sql -> sql.number("SELECT count(*) FROM requests WHERE key_name = '(probe)'"));
        assertThat(rig.arrivals.stream()
                        .filter(arrival -> !arrival.call().json().has("flavour")))
                .isNotEmpty()
                .hasSize((int) probes);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 100})
    void anAccountThatCouldPayOnlyForATinyRequestIsHeld(int backlog) {
        rig.answer(call -> isTask(call) ? Reply.error(402, "purse", "Your purse is too light for this.") : ok());
        rig.add(chats("t", backlog));

        rig.runFor(ofMinutes(3));

        assertThat(rig.counts().queued()).isEqualTo(backlog);
        assertThat(rig.hold().reason()).isEqualTo(Reason.NO_CREDIT);
    }

    @ParameterizedTest
    @CsvSource({"500, 60, 200", "404, 10, 200", "500, 60, 2000", "500, 3000, 200"})
    void badTasksAheadCostGoodOnesLittleAndFailSoon(int status, int bad, long latencyMs) {
        rig.latencyMs = call -> isBad(call) ? 50 : latencyMs;
        rig.answer(call -> isBad(call) ? Reply.error(status, "gremlin", "A gremlin ate it.") : ok());
        rig.add(Stream.concat(chats("bad", bad).stream(), chats("t", 500).stream())
                .toList());

        rig.runUntil(ofSeconds(10).plusMillis(2 * latencyMs), () -> rig.counts().completed() == 500);
        rig.finishWithin(ofMinutes(1).minusMillis(rig.now()));

        assertThat(rig.counts().failed()).isEqualTo(bad);
        assertThat(mostRequestsOfATask()).isLessThanOrEqualTo(TaskSpec.DEFAULT_MAX_RETRIES + 1 + 2);
    }

    @ParameterizedTest
    @CsvSource({"500, 12", "403, 8", "402, 1", "402, 2", "402, 3"})
    void badTasksAtTheEndFail(int status, int bad) {
        rig.answer(call -> isBad(call) ? Reply.error(status, "gremlin", "A gremlin ate it.") : ok());
        rig.setQueue("bulk", "concurrency", 4);
        rig.add(Stream.concat(chats("t", 20).stream(), chats("bad", bad).stream())
                .toList());

        rig.finishWithin(ofMinutes(1));

        assertThat(rig.counts().completed()).isEqualTo(20);
        assertThat(mostRequestsOfATask()).isLessThanOrEqualTo(TaskSpec.DEFAULT_MAX_RETRIES + 1 + 2);
    }

    @Test
    void oneTaskThatIsTooDearFailsAndTheOthersGoOn() {
        rig.answer(call -> call.prompt().equals("t30") ? Reply.error(402, "purse", "Too dear.") : ok());
        rig.setQueue("bulk", "concurrency", 10);
        rig.add(chats("t", 200));

        rig.finishWithin(ofSeconds(6));

        assertThat(rig.counts().completed()).isEqualTo(199);
        assertThat(rig.task("t30").failure().code()).isEqualTo("no_credit");
        assertThat(rig.arrivals("t30")).hasSizeLessThanOrEqualTo(3);
    }

    @Test
    void anAccountThatRunsDryInTheWordsOfATaskThatWasTooDearIsStillHeld() {
        rig.answer(call -> isBad(call) ? Reply.error(402, "purse", "Too dear.") : ok());
        rig.add(List.of(chat("bad"), chat("t-a"), chat("t-b")));
        rig.finishWithin(ofSeconds(10));

        rig.answer(call -> isTask(call) ? Reply.error(402, "purse", "Too dear.") : ok());
        rig.add(chats("t", 100));
        rig.runFor(ofMinutes(2));

        assertThat(rig.counts().queued()).isEqualTo(100);
    }

    @Test
    void anOutageInTheWordsOfBadTasksFailsNoGoodOne() {
        rig.answer(call -> isBad(call) ? Reply.error(500, "oops", "Oops.") : ok());
        rig.add(Stream.concat(chats("bad", 10).stream(), chats("t-first", 10).stream())
                .toList());
        rig.finishWithin(ofMinutes(1));

        rig.answer(call -> Reply.error(500, "oops", "Oops."));
        rig.add(chats("t", 40));
        rig.runFor(ofMinutes(2));
        rig.answer(call -> ok());
        rig.finishWithin(ofMinutes(1));

        assertThat(rig.counts().failed()).isEqualTo(10);
    }

    @Test
    void aRequestThatMayHaveBeenBilledAlwaysUsesARetry() {
        rig.latencyMs = call -> 3000;
        List<ObjectNode> tasks = chats("t", 6);
        tasks.forEach(task -> task.put("timeout", 1).put("maxRetries", 1));
        rig.add(tasks);

        rig.finishWithin(ofMinutes(1));

        assertThat(tasks).allSatisfy(task -> {
            assertThat(rig.arrivals(task.path("id").asText())).hasSize(2);
            assertThat(rig.task(task.path("id").asText()).failure().code()).isEqualTo("timeout");
        });
    }

    @Test
    void tasksWithNoRetriesAreNotSpentOnProbingAnOutage() {
        rig.answer(call -> Reply.error(503, "down", "Gone fishing."));
        rig.setQueue("bulk", "concurrency", 1);
        List<ObjectNode> tasks = chats("t", 50);
        tasks.forEach(task -> task.put("maxRetries", 0));
        rig.add(tasks);

        rig.runFor(ofMinutes(2));

        assertThat(rig.counts().failed()).isEqualTo(5);
    }

    @Test
    void endlessRefusalsWithShortHintsHoldTheBacklogAndFailNothing() {
        rig.answer(call -> Reply.error(429, "busy", "Queue here, please.").header("retry-after-ms", 50));
        rig.add(chats("t", 5));

        rig.runFor(ofMinutes(5));
        assertThat(rig.counts().queued()).isEqualTo(5);
        assertThat(rig.hold().detail()).contains("Queue here, please.");

        rig.answer(call -> ok());
        rig.finishWithin(ofMinutes(1));
        assertThat(rig.counts().completed()).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"429, 1000, 3", "429, 1000, 1", "429, 20000, 3", "503, 20000, 3"})
    void aQueueThatIsSlowerThanTheBackOffLosesNoTaskToTheProvidersTrouble(int status, int intervalMs, int maxRetries) {
        rig.setQueue("bulk", "concurrency", 1, "intervalCap", 1, "interval", intervalMs);
        rig.answer(call -> Reply.error(status, "full", "The hall is full.").header("retry-after-ms", 50));
        rig.add(chats("t", 8).stream()
                .map(task -> task.put("maxRetries", maxRetries))
                .toList());

        rig.runFor(ofMinutes(5));
        assertThat(rig.counts().failed()).isZero();
        assertThat(rig.hold().detail()).contains("The hall is full.");

        rig.answer(call -> ok());
        rig.finishWithin(ofMinutes(5));
        assertThat(rig.counts().completed()).isEqualTo(8);
    }

    @Test
    void aHoldFollowsTheLatestAnswerAndLapsesWithItsTasks() {
        rig.answer(call -> Reply.error(401, "who", "Who goes there?"));
        rig.add(chats("t", 10));
        rig.runFor(ofSeconds(5));
        assertThat(rig.hold().reason()).isEqualTo(Reason.BAD_KEY);

        rig.answer(call -> Reply.error(503, "down", "Gone fishing."));
        rig.runFor(ofSeconds(30));
        assertThat(rig.hold().reason()).isEqualTo(Reason.OUTAGE);
        assertThat(rig.hold().detail()).contains("Gone fishing.").doesNotContain("Who goes there?");

        rig.cancelAll();
        rig.runFor(ofSeconds(10));
        assertThat(rig.hold()).isNull();
    }

    @Test
    void aLackOfFlexCapacitySlowsOnlyFlexRequests() {
        rig.answer(
                call -> call.json().has("service_tier") ? Reply.error(429, "resource_unavailable", "Not now.") : ok());
        List<ObjectNode> flex = chats("flex", 100);
        flex.forEach(task -> task.withObject("input").put("service_tier", "flex"));
        rig.add(flex);
        rig.runFor(ofMinutes(5));
        assertThat(rig.arrivals).hasSizeLessThan(40);

        rig.add(chats("t", 500));
        rig.runUntil(ofSeconds(2), () -> rig.counts().completed() == 500);

        rig.answer(call -> ok());
        rig.finishWithin(ofSeconds(90));
        assertThat(rig.counts().completed()).isEqualTo(600);
    }

    private long mostRequestsOfATask() {
        return Collections.max(rig.arrivals.stream()
                .filter(arrival -> isTask(arrival.call()))
                .collect(Collectors.groupingBy(Arrival::prompt, Collectors.counting()))
                .values());
    }

    private static boolean isBad(Call call) {
        return call.prompt().startsWith("bad");
    }

    private static boolean isTask(Call call) {
        return isBad(call) || call.prompt().startsWith("t");
    }

    /** The prompt with letters for its digits. */
    private static String spelled(Call call) {
        return call.prompt()
                .chars()
                .mapToObj(c -> Character.toString(c + 'a' - '0'))
                .collect(Collectors.joining());
    }
}
