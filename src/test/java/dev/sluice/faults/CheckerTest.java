package dev.sluice.faults;

import static dev.sluice.faults.History.CANCELLED;
import static dev.sluice.faults.History.COMPLETED;
import static dev.sluice.faults.History.FAILED;
import static dev.sluice.faults.History.PROCESSING;
import static dev.sluice.faults.History.QUEUED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Budget;
import dev.sluice.faults.History.Cancel;
import dev.sluice.faults.History.Concurrency;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Limit;
import dev.sluice.faults.History.Loss;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Rate;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.View;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Each test doctors one sound history: replica a completes x and is killed while it runs y, which b then completes.
 */
class CheckerTest {
    private static final List<String> Q = List.of("q");

    private final List<Order> orders = listOf(new Order(List.of("x", "y"), true));
    private final List<Cancel> cancels = listOf();
    private final List<Sighting> sightings = listOf(new Sighting("x", COMPLETED, "x1"));
    private final List<Request> requests =
            listOf(request("x", "a", "x1", 1000), request("y", "a", "y1", 10_000), request("y", "b", "y2", 20_000));
    private final List<Loss> losses = listOf(new Loss("a", 10_200, 10_210));
    private final List<Limit> limits = listOf(
            new Concurrency(Q, 1, true),
            new Rate(Q, 1, 9000, false),
            new Rate(Q, 20, 15_000, true),
            new Budget(Q, 20, 15_000));
    private final List<Task> tasks = listOf(
            task("x", COMPLETED, "x1", 3, new Row(990, "ok")),
            task("y", COMPLETED, "y2", 3, new Row(9990, "unknown"), new Row(19_990, "ok")));
    private final List<String> changes = listOf(
            "x " + QUEUED,
            "y " + QUEUED,
            "x " + PROCESSING,
            "x " + COMPLETED,
            "y " + PROCESSING,
            "y " + QUEUED,
            "y " + PROCESSING,
            "y " + COMPLETED);
    private final List<String> surprises = listOf();
    private Map<String, Long> counts = Map.of(COMPLETED, 2L);

    @Test
    void passesTheSoundHistory() {
        assertBroken();
    }

    @Test
    void findsAnAcknowledgedTaskThatIsGone() {
        orders.add(new Order(List.of("z"), false));
        assertBroken();
        orders.add(new Order(List.of("z"), true));
        assertBroken("lost");
    }

    @Test
    void findsHalfOfAnUnacknowledgedOrder() {
        orders.set(0, new Order(List.of("x", "y", "z"), false));
        assertBroken("lost");
    }

    @Test
    void findsARequestForATaskThatIsNotStored() {
        orders.add(new Order(List.of("z"), false));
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
        tasks.set(1, task("y", PROCESSING, "", 3, new Row(9990, "unknown"), new Row(19_990, "unknown")));
        counts = Map.of(COMPLETED, 1L, PROCESSING, 1L);
        assertBroken("one outcome");
    }

    @Test
    void findsAnOutcomeThatChangedAfterACallerSawIt() {
        sightings.add(new Sighting("y", COMPLETED, "y1"));
        assertBroken("one outcome");
    }

    @Test
    void findsAnotherTasksAnswer() {
        tasks.set(1, task("y", COMPLETED, "x1", 3, new Row(9990, "unknown"), new Row(19_990, "ok")));
        assertBroken("own outcome");
    }

    @Test
    void findsACancelThatNobodyAskedFor() {
        endYAs(CANCELLED);
        assertBroken("own outcome");
        cancels.add(new Cancel("g"));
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
        tasks.set(1, task("y", COMPLETED, "y2", 3, new Row(9990, "not_sent"), new Row(19_990, "ok")));
        assertBroken("ledger");
    }

    @Test
    void findsALedgerRowWrittenAfterItsRequest() {
        tasks.set(0, task("x", COMPLETED, "x1", 3, new Row(1001, "ok")));
        assertBroken("ledger");
    }

    @Test
    void findsARepeatWhenTheFaultHitAnotherReplica() {
        losses.set(0, new Loss("b", 10_200, 10_210));
        assertBroken("repeat");
    }

    @Test
    void findsARepeatOfARequestThatWasAnsweredWellBeforeTheFault() {
        losses.set(0, new Loss("a", 10_501 + Checker.COMMIT_LAG_MS, 15_000));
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
        tasks.set(1, task("y", COMPLETED, "y2", 0, new Row(9990, "unknown"), new Row(19_990, "ok")));
        assertBroken("repeat");
    }

    @Test
    void findsTooManyTasksRunning() {
        Collections.swap(changes, 3, 4);
        assertBroken("limit");
    }

    @Test
    void findsTooManyRequestsAtTheProvider() {
        requests.set(0, new Request("x", "a", "x1", 10, 1000, 20_001, true));
        assertBroken("limit");
    }

    @Test
    void findsTooManyRequestsInAWindow() {
        limits.add(new Rate(Q, 1, 9011 + Checker.ADMISSION_LAG_MS, false));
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
        limits.add(new Budget(Q, 19, 15_000));
        assertBroken("limit");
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
        surprises.add("500");
        assertBroken("answers");
    }

    private void endYAs(String status) {
        changes.set(7, "y " + status);
        tasks.set(1, task("y", status, "", 3, new Row(9990, "unknown"), new Row(19_990, status)));
        counts = Map.of(COMPLETED, 1L, status, 1L);
    }

    private void assertBroken(String... invariants) {
        assertThat(broken(events())).containsExactly(invariants);
    }

    private List<String> broken(List<Event> followed) {
        List<View> views = List.of(new View("b", events(), Map.of("g", counts)));
        return Checker.check(new History(
                        orders, cancels, sightings, requests, losses, limits, tasks, followed, views, surprises))
                .stream()
                .map(report -> report.substring(0, report.indexOf(':')))
                .distinct()
                .toList();
    }

    private List<Event> events() {
        return IntStream.range(0, changes.size())
                .mapToObj(i -> new Event(
                        i + 1, changes.get(i).substring(0, 1), changes.get(i).substring(2)))
                .toList();
    }

    private static Request request(String task, String replica, String answer, long at) {
        return new Request(task, replica, answer, 10, at, at + 500, true);
    }

    private static Task task(String id, String status, String answer, int maxRetries, Row... ledger) {
        return new Task(id, "q", "g", status, answer, maxRetries, ledger.length, List.of(ledger));
    }

    @SafeVarargs
    private static <T> List<T> listOf(T... items) {
        List<T> list = new ArrayList<>();
        Collections.addAll(list, items);
        return list;
    }
}
