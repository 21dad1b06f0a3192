package dev.sluice.faults;

import static dev.sluice.faults.History.CANCELLED;
import static dev.sluice.faults.History.COMPLETED;
import static dev.sluice.faults.History.FAILED;
import static dev.sluice.faults.History.PROCESSING;
import static dev.sluice.faults.History.QUEUED;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Balance;
import dev.sluice.faults.History.Books;
import dev.sluice.faults.History.Budget;
import dev.sluice.faults.History.Calls;
import dev.sluice.faults.History.Concurrency;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Intent;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Limit;
import dev.sluice.faults.History.Loss;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Rate;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.Usage;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.View;
import dev.sluice.faults.History.Work;
import dev.sluice.testing.Bodies;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * Each test doctors one sound history: replica a completes x and is killed while it runs y, which b then completes.
 */
class CheckerTest {
    private static final long COMMIT_LAG_MS = 2000;
    private static final long COST = 100;
    private static final List<String> Q = List.of("q");

    private final List<Order> orders = listOf(order(true, "x", "y"));
    private final List<Intent> intents = listOf();
    private final List<Sighting> sightings = listOf(new Sighting("red/x", COMPLETED, List.of("x1"), false));
    private final List<Request> requests =
            listOf(request("x", "a", "x1", 1000), request("y", "a", "y1", 10_000), request("y", "b", "y2", 20_000));
    private final List<Loss> losses = listOf(new Loss("a", 10_200, 10_210, true));
    private final List<Limit> limits = listOf(
            new Concurrency(Q, 1, true),
            new Rate(Q, 1, 9000, false),
            new Rate(Q, 20, 15_000, true),
            new Budget(Q, 20, 15_000, true),
            new Budget(List.of("red"), 3 * COST, Long.MAX_VALUE, false));
    private final List<Task> tasks = listOf(
            task("x", COMPLETED, "x1", 3, paid(990, "x1")),
            task("y", COMPLETED, "y2", 3, unpaid(9990, "unknown"), paid(19_990, "y2")));
    private final List<String> changes = listOf(
            "x " + QUEUED,
            "y " + QUEUED,
            "x " + PROCESSING,
            "x " + COMPLETED,
            "y " + PROCESSING,
            "y " + QUEUED,
            "y " + PROCESSING,
            "y " + COMPLETED);
    private final List<String> findings = listOf();
    private final List<String> erased = listOf();
    private final List<Balance> balances = listOf(new Balance("red", 3 * COST, 0));
    private @Nullable Usage usage;
    private Map<String, Long> counts = Map.of(COMPLETED, 2L);

    @Test
    void passesTheSoundHistory() {
        assertBroken();
    }

    @Test
    void findsAnAcknowledgedTaskThatIsGone() {
        orders.add(order(false, "z"));
        assertBroken();
        orders.add(order(true, "z"));
        assertBroken("lost");
    }

    @Test
    void findsHalfOfAnUnacknowledgedOrder() {
        orders.set(0, order(false, "x", "y", "z"));
        assertBroken("lost");
    }

    @Test
    void findsARequestForATaskThatIsNotStored() {
        orders.add(order(false, "z"));
        requests.add(request("z", "a", "z1", 50_000));
        assertBroken("phantom");
    }

    @Test
    void findsASecondOutcome() {
        changes.add("y " + COMPLETED);
        assertBroken("one outcome");
    }

    @Test
    void findsATaskThatNeverFinished() {
        changes.remove("y " + COMPLETED);
        tasks.set(1, task("y", PROCESSING, "", 3, unpaid(9990, "unknown"), unpaid(19_990, "unknown")));
        counts = Map.of(COMPLETED, 1L, PROCESSING, 1L);
        assertBroken("one outcome");
    }

    @Test
    void findsAnOutcomeThatChangedAfterACallerSawIt() {
        sightings.add(new Sighting("red/y", COMPLETED, List.of("y1"), false));
        assertBroken("one outcome");
    }

    @Test
    void findsAnotherTasksAnswer() {
        tasks.set(1, task("y", COMPLETED, "x1", 3, unpaid(9990, "unknown"), paid(19_990, "y2")));
        assertBroken("own outcome");
    }

    @Test
    void findsACancelThatNobodyAskedFor() {
        endYAs(CANCELLED);
        requests.set(2, request("y", "b", "", 20_000));
        assertBroken("own outcome");
        intents.add(new Intent(Verb.CANCEL, "red/g", 30_000, 30_010));
        assertBroken();
    }

    @Test
    void findsAFailureWithRetriesLeft() {
        endYAs(FAILED);
        requests.set(2, request("y", "b", "", 20_000));
        assertBroken("own outcome");
    }

    @Test
    void findsARequestWithoutALedgerRow() {
        tasks.set(1, task("y", COMPLETED, "y2", 3, unpaid(9990, "not_sent"), paid(19_990, "y2")));
        assertBroken("ledger");
    }

    @Test
    void findsALedgerRowWrittenAfterItsRequest() {
        tasks.set(0, task("x", COMPLETED, "x1", 3, paid(1001, "x1")));
        assertBroken("ledger");
    }

    @Test
    void findsARepeatWhenTheFaultHitAnotherReplica() {
        losses.set(0, new Loss("b", 10_200, 10_210, true));
        assertBroken("repeat");
    }

    @Test
    void findsARepeatOfARequestThatWasAnsweredWellBeforeTheFault() {
        losses.set(0, new Loss("a", 10_501 + COMMIT_LAG_MS, 15_000, true));
        assertBroken("repeat");
    }

    @Test
    void allowsARepeatOfASabotagedRequest() {
        losses.clear();
        requests.set(1, request("y", "a", "", 10_000));
        assertBroken();
    }

    @Test
    void findsAnyRepeatOfATaskWithoutRetries() {
        tasks.set(1, task("y", COMPLETED, "y2", 0, unpaid(9990, "unknown"), paid(19_990, "y2")));
        assertBroken("repeat");
    }

    @Test
    void findsTooManyTasksRunning() {
        Collections.swap(changes, 3, 4);
        assertBroken("limit");
    }

    @Test
    void findsTooManyRequestsAtTheProvider() {
        requests.set(0, new Request("x1", "red/x", "x", "m", "a", "x1", 10, COST, 1000, 20_001, true));
        assertBroken("limit");
    }

    @Test
    void findsTooManyRequestsInAWindow() {
        limits.add(new Rate(Q, 1, 9011 + LimitChecker.ADMISSION_LAG_MS, false));
        assertBroken("limit");
    }

    @Test
    void findsARequestThatLeftLongAfterItsRowAndCrowdedTheNext() {
        requests.set(0, request("x", "a", "x1", 9000));
        assertBroken("limit");
    }

    @Test
    void findsTooManyTokensInAWindow() {
        limits.add(new Rate(Q, 29, 60_000, true));
        assertBroken("limit");
    }

    @Test
    void findsABudgetPassedBeforeItWasRaised() {
        limits.add(new Budget(Q, 19, 15_000, true));
        assertBroken("budget");
    }

    @Test
    void findsAGapARepeatAndAShortEndInAResumedStream() {
        for (int position : List.of(3, 7)) {
            List<Event> lacking = new ArrayList<>(events());
            lacking.remove(position);
            assertThat(broken(lacking)).containsExactly("stream");

            List<Event> repeating = new ArrayList<>(events());
            repeating.add(position, repeating.get(position));
            assertThat(broken(repeating)).containsExactly("stream");
        }
    }

    @Test
    void findsCountsThatDifferFromTheTasks() {
        counts = Map.of(COMPLETED, 2L, PROCESSING, 1L);
        assertBroken("counts");
    }

    @Test
    void findsAnAnswerThatNoFaultExplains() {
        findings.add("answers: 500");
        assertBroken("answers");
    }

    @Test
    void findsASavedAnswerThatIsBoughtAgainAfterACrash() {
        tasks.set(1, task("y", COMPLETED, "y2", 3, paid(9990, "y1"), paid(19_990, "y2")));
        assertBroken("repeat");
    }

    @Test
    void findsALineOfABatchThatIsBoughtAgain() {
        requests.set(1, request("y", Request.IN_BATCH, "y1", 10_000));
        losses.set(0, new Loss(Request.IN_BATCH, 10_200, 10_210, true));
        assertBroken("repeat");
    }

    @Test
    void findsARowWithAnotherCostThanTheBills() {
        tasks.set(0, task("x", COMPLETED, "x1", 3, new Row(990, "ok", "x1", 1, COST + 1)));
        assertBroken("bill");
    }

    @Test
    void findsASumThatDiffersFromTheLedger() {
        usage = new Usage("red/g", "m", 3, 2 * COST + 1);
        assertBroken("bill");
    }

    @Test
    void findsUsageThatWentWithAnErasedTask() {
        intents.add(new Intent(Verb.ERASE, "red/x", 30_000, 30_010));
        tasks.remove(0);
        counts = Map.of(COMPLETED, 1L);
        assertBroken("bill");
        usage = new Usage("red/g", "m", 3, 2 * COST);
        assertBroken();
    }

    @Test
    void findsATaskThatOutlastsItsErasure() {
        erased.add("red/x");
        assertBroken("erased");
    }

    @Test
    void findsABudgetInDollarsThatARequestLostInFlightHasPassed() {
        limits.add(new Budget(List.of("red/g"), 3 * COST - 1, Long.MAX_VALUE, false));
        assertBroken("budget");
    }

    @Test
    void findsABalanceBelowTheBillAndAReservationThatIsLeft() {
        for (Balance wrong : List.of(new Balance("red", 2 * COST, 0), new Balance("red", 3 * COST, 1))) {
            balances.set(0, wrong);
            assertBroken("budget");
        }
    }

    @Test
    void findsACallbackThatNeverCame() {
        tasks.set(
                0,
                new Task(
                        "red/x", "red/x", "red/g", COMPLETED, "", List.of("x1"), 3, true, 1, List.of(paid(990, "x1"))));
        assertBroken("callback");
        sightings.add(new Sighting("red/x", COMPLETED, List.of("x1"), true));
        assertBroken();
    }

    @Test
    void findsTwoTenantsInOneRequestAndACallbackUnderAnotherSecret() {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        try (var provider = new UnreliableProvider(() -> 0, 1)) {
            provider.receive(
                    "POST",
                    "/a/v1/embeddings",
                    headers,
                    Bodies.text(object("input", List.of(Marks.of("red/x"), Marks.of("red/y")))));
            assertThat(provider.findings).isEmpty();
            provider.receive(
                    "POST",
                    "/a/v1/embeddings",
                    headers,
                    Bodies.text(object("input", List.of(Marks.of("red/x"), Marks.of("blue/x")))));
            provider.receive(
                    "POST",
                    Receiver.PATH + "red",
                    headers.set("webhook-signature", "v1,AAAA"),
                    Bodies.text(object("input", Marks.of("red/x"))));
            assertThat(provider.findings).hasSize(2).allMatch(finding -> finding.startsWith("tenants:"));
        }
    }

    private void endYAs(String status) {
        changes.set(7, "y " + status);
        tasks.set(1, task("y", status, "", 3, unpaid(9990, "unknown"), unpaid(19_990, status)));
        counts = Map.of(COMPLETED, 1L, status, 1L);
    }

    /** Doctoring one record can also put it at odds with others, so further reports are allowed beside those expected. */
    private void assertBroken(String... invariants) {
        if (invariants.length == 0) {
            assertThat(broken(events())).isEmpty();
        } else {
            assertThat(broken(events())).contains(invariants);
        }
    }

    private List<String> broken(List<Event> followed) {
        long paid = tasks.stream()
                .flatMap(task -> task.ledger().stream())
                .mapToLong(Row::cost)
                .sum();
        Usage used = usage != null ? usage : new Usage("red/g", "m", requests.size(), paid);
        var books = new Books(tasks, List.of(new View(events(), Map.of("red/g", counts))), List.of(used), balances);
        var calls = new Calls(orders, intents, sightings, erased, followed);
        return Checker.check(new History(calls, requests, losses, limits, books, COMMIT_LAG_MS, findings)).stream()
                .map(report -> report.substring(0, report.indexOf(':')))
                .distinct()
                .toList();
    }

    private List<Event> events() {
        return IntStream.range(0, changes.size())
                .mapToObj(i -> new Event(
                        i + 1,
                        "red/" + changes.get(i).charAt(0),
                        "q",
                        changes.get(i).substring(2)))
                .toList();
    }

    private static Order order(boolean acknowledged, String... ids) {
        return new Order(
                Stream.of(ids)
                        .map(id -> new Work("red/" + id, Kind.CHAT, "q", "red/g"))
                        .toList(),
                acknowledged);
    }

    /** Its answer is also its id. */
    private static Request request(String task, String replica, String answer, long at) {
        return new Request(
                answer, "red/" + task, task, "m", replica, answer, 10, answer.isEmpty() ? 0 : COST, at, at + 500, true);
    }

    private static Row paid(long sentAt, String request) {
        return new Row(sentAt, "ok", request, 1, COST);
    }

    private static Row unpaid(long sentAt, String outcome) {
        return new Row(sentAt, outcome, "", 1, 0);
    }

    private static Task task(String id, String status, String answer, int maxRetries, Row... ledger) {
        List<String> answers = answer.isEmpty() ? List.of() : List.of(answer);
        return new Task(
                "red/" + id,
                "red/" + id,
                "red/g",
                status,
                "timeout",
                answers,
                maxRetries,
                false,
                ledger.length,
                List.of(ledger));
    }

    @SafeVarargs
    private static <T> List<T> listOf(T... items) {
        List<T> list = new ArrayList<>();
        Collections.addAll(list, items);
        return list;
    }
}
