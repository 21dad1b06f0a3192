package dev.sluice.dispatch;

import static dev.sluice.dispatch.DispatchRig.chat;
import static dev.sluice.dispatch.DispatchRig.chats;
import static dev.sluice.dispatch.DispatchRig.ok;
import static dev.sluice.testing.Bodies.object;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Status;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.testing.Call;
import dev.sluice.testing.Reply;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a pool sends tasks while its members fail, in wordings that are in no list. */
class FailoverTest {
    private DispatchRig rig;

    @AfterEach
    void close() {
        rig.close();
    }

    private void begin(String... members) {
        rig = new DispatchRig(Map.of(), List.of(members)).begin();
    }

    private static String memberOf(Call call) {
        return call.path().split("/", -1)[1];
    }

    private void failAt(int status, String... members) {
        rig.answer(call -> List.of(members).contains(memberOf(call)) ? Reply.error(status, "e", "Shop's shut.") : ok());
    }

    private List<String> membersAsked(String prompt) {
        return rig.arrivals(prompt).stream()
                .map(arrival -> memberOf(arrival.call()))
                .toList();
    }

    private long requestsAt(String member) {
        return rig.arrivals.stream()
                .filter(arrival -> memberOf(arrival.call()).equals(member))
                .count();
    }

    @ParameterizedTest
    @CsvSource({"401, 0", "402, 0", "403, 0", "404, 0", "503, 1", "429, 1"})
    void aLoneTaskMovesOnForItsMembersFault(int status, int maxRetries) {
        begin("a", "b");
        rig.answer(call -> memberOf(call).equals("a")
                ? Reply.error(status, "e", "Shop's shut.").header("retry-after", 3000)
                : ok());
        rig.add(List.of(chat("t").put("maxRetries", maxRetries)));

        rig.finishWithin(ofSeconds(3));

        assertThat(membersAsked("t")).containsExactly("a", "b");
        assertThat(rig.counts().completed()).isOne();
        assertThat(rig.task("t").attemptCounts().provider()).isEqualTo("b");
    }

    @ParameterizedTest
    @CsvSource({"400, 1", "413, 1", "500, 2", "404, 3"})
    void aTaskThatNoMemberTakesHasOneCountOfRetries(int status, int requests) {
        begin("a", "b", "c");
        failAt(status, "a", "b", "c");
        rig.add(List.of(chat("t").put("maxRetries", 1)));

        rig.finishWithin(ofSeconds(5));

        assertThat(membersAsked("t")).hasSize(requests).doesNotHaveDuplicates();
        assertThat(rig.counts().failed()).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {401, 402, 404, 503})
    void aStandbyTakesEvenALoneTaskOnceTheOthersAreHeld(int status) {
        begin("a", "b", "standby");
        failAt(status, "a", "b");
        rig.add(List.of(chat("t")));

        rig.finishWithin(ofSeconds(10));

        assertThat(rig.counts().completed()).isOne();
        assertThat(membersAsked("t")).endsWith("standby");
    }

    @ParameterizedTest
    @ValueSource(ints = {403, 429, 500})
    void aStandbyIsNotGivenATaskThatFailsByItself(int status) {
        begin("a", "standby");
        rig.answer(call -> call.prompt().equals("bad") ? Reply.error(status, "e", "Not that.") : ok());
        rig.add(List.of(chat("bad").put("maxRetries", 2)));

        rig.finishWithin(ofSeconds(30));

        assertThat(rig.counts().failed()).isOne();
        assertThat(requestsAt("standby")).isZero();
    }

    @Test
    void aStandbyTakesNoOverflowAndStepsBackWhenAMemberReturns() {
        begin("a", "b", "standby");
        rig.setQueue("bulk", "concurrency", 2);
        rig.latencyMs = call -> 500;
        failAt(503, "a");
        rig.add(chats("t", 90));
        rig.runFor(ofSeconds(5));
        assertThat(requestsAt("standby")).isZero();

        failAt(503, "a", "b");
        rig.runUntil(ofSeconds(10), () -> requestsAt("standby") > 3);
        failAt(503, "a");
        rig.runFor(ofSeconds(4));
        long whileNeeded = requestsAt("standby");
        assertThat(rig.counts().queued()).isGreaterThan(10);
        rig.finishWithin(ofSeconds(30));

        assertThat(requestsAt("standby")).isEqualTo(whileNeeded);
        assertThat(rig.counts().completed()).isEqualTo(90);
    }

    @Test
    void aPoolWaitsForAHoldOnlyWhenEveryMemberHasOne() {
        begin("a", "b");
        rig.answer(call -> Reply.error(memberOf(call).equals("a") ? 401 : 503, "e", "Shop's shut."));
        rig.add(chats("t", 8));

        rig.runFor(ofSeconds(4));

        Waiting waiting = rig.waits().of(rig.task("t7"), Long.MAX_VALUE);
        assertThat(waiting.reason()).isEqualTo(Reason.OUTAGE);
        assertThat(waiting.detail()).contains("a/m: the provider does not accept", "b/m: the provider is failing");
        failAt(401, "a");
        rig.finishWithin(ofSeconds(10));
        assertThat(rig.counts().completed()).isEqualTo(8);
    }

    @Test
    void tasksThatAreBoundToAHeldMemberWaitForItAndHoldNobodyUp() {
        begin("a", "b");
        failAt(401, "a");
        List<ObjectNode> bound = chats("bound", 5);
        bound.forEach(task -> task.withObject("input")
                .withArray("messages")
                .insert(
                        0,
                        object(
                                "role",
                                "user",
                                "content",
                                List.of(object("type", "file", "file", object("file_id", "file-1"))))));
        rig.add(Stream.concat(bound.stream(), chats("t", 20).stream()).toList());

        rig.runUntil(ofSeconds(3), () -> rig.counts().completed() == 20);
        rig.runFor(ofSeconds(8));
        assertThat(rig.waits().of(rig.task("bound4"), Long.MAX_VALUE).reason()).isEqualTo(Reason.BAD_KEY);

        rig.answer(call -> ok());
        rig.finishWithin(ofSeconds(30));
        assertThat(rig.counts().completed()).isEqualTo(25);
        assertThat(rig.arrivals)
                .filteredOn(arrival -> arrival.call().text().contains("file-1"))
                .allMatch(arrival -> memberOf(arrival.call()).equals("a"));
    }

    @Test
    void aMemberWithOtherVectorsIsHeldUntilAProbeFindsThemRight() {
        begin("a", "b");
        rig.setQueue("bulk", "concurrency", 1);
        rig.answer(call -> memberOf(call).equals("a") ? ok() : narrowVectors(call));
        IntStream.range(0, 4).forEach(this::embed);
        assertThat(requestsAt("b")).isOne();
        assertThat(rig.hold().detail()).contains("have 2 dimensions", "had 8");

        rig.runFor(ofSeconds(31));
        embed(4);
        assertThat(requestsAt("b")).isEqualTo(2);
        assertThat(rig.hold()).isNotNull();
        assertThat(IntStream.range(0, 5)
                        .mapToObj(i -> rig.task("e" + i).attemptCounts().provider()))
                .containsOnly("a");

        rig.answer(call -> ok());
        rig.runFor(ofSeconds(60));
        embed(5);
        assertThat(rig.hold()).isNull();
        assertThat(rig.task("e5").attemptCounts().provider()).isEqualTo("b");
    }

    @ParameterizedTest
    @CsvSource({"a, 401", "a, 402", "a, 404", "a, 503", "b, 403", "b, 200"})
    void packedEmbeddingsMoveOnTogether(String faulty, int status) {
        begin("a", "b");
        rig.setQueue("bulk", "concurrency", 10);
        rig.answer(call -> !memberOf(call).equals(faulty)
                ? ok()
                : status == 200 ? narrowVectors(call) : Reply.error(status, "e", "Shop's shut."));
        rig.add(IntStream.range(0, 40).mapToObj(FailoverTest::embeddings).toList());

        rig.finishWithin(ofSeconds(10));

        assertThat(rig.counts().completed()).isEqualTo(40);
        assertThat(rig.arrivals.stream()
                        .map(DispatchRig.Arrival::call)
                        .filter(call -> call.json().path("input").size() > 1)
                        .map(FailoverTest::memberOf))
                .contains(faulty.equals("a") ? "b" : "a");
        assertThat(requestsAt(faulty)).isPositive();
        assertThat(IntStream.range(0, 40)
                        .mapToObj(i -> rig.task("e" + i).attemptCounts().provider()))
                .doesNotContain(faulty);
    }

    private static Reply narrowVectors(Call call) {
        List<ObjectNode> data = IntStream.range(
                        0, Math.max(1, call.json().path("input").size()))
                .mapToObj(index -> object("index", index, "embedding", List.of(1, 0)))
                .toList();
        return Reply.of(200, object("data", data));
    }

    private static ObjectNode embeddings(int number) {
        return object(
                "id", "e" + number, "type", "embeddings", "input", object("model", DispatchRig.MODEL, "input", "text"));
    }

    private void embed(int number) {
        rig.add(List.of(embeddings(number)));
        rig.finishWithin(ofSeconds(5));
        assertThat(rig.task("e" + number).status()).isEqualTo(Status.COMPLETED);
    }
}
