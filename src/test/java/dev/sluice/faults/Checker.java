package dev.sluice.faults;

import static dev.sluice.faults.History.CANCELLED;
import static dev.sluice.faults.History.COMPLETED;
import static dev.sluice.faults.History.FAILED;
import static dev.sluice.faults.History.PROCESSING;
import static dev.sluice.faults.History.QUEUED;
import static dev.sluice.faults.History.isFinal;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.sluice.faults.History.Calls;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.View;
import dev.sluice.faults.History.Work;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Holds a {@link History} against the guarantees. Those on tasks and their requests are here. */
final class Checker {
    private static final Map<String, Set<String>> MAY_FOLLOW = Map.of(
            "",
            Set.of(QUEUED),
            QUEUED,
            Set.of(PROCESSING, CANCELLED),
            PROCESSING,
            Set.of(QUEUED, COMPLETED, FAILED, CANCELLED));
    private static final Set<String> CODES_OF_FAULTS =
            Set.of("interrupted", "connection", "timeout", "invalid_answer", "provider_error");

    private final Evidence seen;
    private final Calls calls;

    private Checker(Evidence seen) {
        this.seen = seen;
        this.calls = seen.history.calls();
    }

    /** Every broken invariant, each starting with its name. */
    static List<String> check(History history) {
        var seen = new Evidence(history);
        var checker = new Checker(seen);
        seen.broken.addAll(history.findings());
        checker.checkOrders();
        checker.checkTasks();
        seen.works.values().forEach(checker::checkRepeats);
        history.calls().sightings().forEach(checker::checkSighting);
        history.books().views().forEach(checker::checkView);
        new LimitChecker(seen).check();
        new BillChecker(seen).check();
        return seen.broken;
    }

    private void checkOrders() {
        Set<String> known = new HashSet<>(Set.of(Model.PROBE));
        for (Order order : calls.orders()) {
            List<String> kept = order.works().stream()
                    .filter(work -> work.kind() == Kind.LIVE
                            || seen.tasks.containsKey(work.key())
                            || seen.wasAsked(Verb.ERASE, work.key()))
                    .map(Work::key)
                    .toList();
            if (kept.size() < order.works().size() && (order.acknowledged() || !kept.isEmpty())) {
                seen.report("lost", "of " + order + " the store has " + kept);
            }
            known.addAll(kept);
        }
        Stream.of(
                        seen.tasks.keySet().stream(),
                        seen.requests.stream().map(Request::work),
                        seen.events.stream().map(Event::task).filter(task -> !task.contains("@job-")))
                .flatMap(keys -> keys)
                .filter(known::add)
                .forEach(key -> seen.report("phantom", key + " is not both submitted and stored"));
        calls.erased().stream()
                .filter(seen.tasks::containsKey)
                .forEach(key -> seen.report("erased", key + " is still stored"));
    }

    private void checkTasks() {
        Map<String, List<String>> statuses =
                seen.events.stream().collect(groupingBy(Event::task, mapping(Event::status, toList())));
        for (Task task : seen.tasks.values()) {
            Work work = seen.works.get(task.work());
            if (work != null) {
                List<String> own = statuses.getOrDefault(task.key(), List.of());
                checkEvents(task, own);
                checkOutcome(work, task, Collections.frequency(own, PROCESSING));
                checkLedger(work, task);
                checkCallback(task);
            }
        }
    }

    private void checkEvents(Task task, List<String> own) {
        String status = "";
        boolean legal = true;
        for (String next : own) {
            legal &= MAY_FOLLOW
                    .getOrDefault(status, seen.wasAsked(Verb.REDO, task.work()) ? Set.of(QUEUED) : Set.of())
                    .contains(next);
            status = next;
        }
        if (!legal || !isFinal(status) || !status.equals(task.status())) {
            seen.report("one outcome", task.key() + " is " + task.status() + " after " + own);
        }
    }

    private void checkOutcome(Work work, Task task, int starts) {
        List<Request> sent = seen.sentFor(work.key());
        boolean asksOnce = work.kind() == Kind.CHAT || work.kind() == Kind.EMBEDDINGS;
        boolean earned = switch (task.status()) {
            case COMPLETED -> !task.answers().isEmpty() && (isReplaced(work) || answersEveryQuestion(task, sent));
            case CANCELLED -> seen.wasAsked(Verb.CANCEL, work.key());
            case FAILED ->
                starts > task.maxRetries()
                        && CODES_OF_FAULTS.contains(task.errorCode())
                        && (!asksOnce
                                || sent.stream().allMatch(request -> request.spoiled() || seen.mayBeLost(request)));
            default -> true;
        };
        if (!earned || !areOwn(work.key(), task.answers())) {
            seen.report("own outcome", task + " after " + sent);
        }
    }

    /** A relation is dropped if its target has been erased meanwhile. */
    private static boolean answersEveryQuestion(Task task, List<Request> sent) {
        Set<String> answered = new HashSet<>(Set.of(Model.RELATE));
        sent.stream()
                .filter(request -> task.answers().contains(request.answer()))
                .forEach(request -> answered.add(request.question()));
        return sent.stream().map(Request::question).allMatch(answered::contains);
    }

    private boolean areOwn(String work, List<String> answers) {
        return seen.sentFor(work).stream().map(Request::answer).toList().containsAll(answers);
    }

    /** A row that runs again has a new task, with a ledger of its own. */
    private boolean isReplaced(Work work) {
        return work.kind() == Kind.ROW && seen.wasAsked(Verb.REDO, work.key());
    }

    private void checkLedger(Work work, Task task) {
        List<Request> sent = isReplaced(work) ? List.of() : seen.sentFor(work.key());
        List<Row> rows = task.ledger().stream()
                .filter(row -> !row.outcome().equals("not_sent"))
                .sorted(comparingLong(Row::sentAt))
                .toList();
        // A task counts its place in a pack one commit before the pack has its row, and a crash can fall in between.
        boolean mayBePacked = work.kind() != Kind.CHAT && work.kind() != Kind.DIGEST;
        int uncounted = task.attempts() - task.ledger().size();
        boolean covered = rows.size() >= sent.size() && (uncounted == 0 || (uncounted > 0 && mayBePacked));
        for (int i = 0; covered && i < sent.size(); i++) {
            Request request = sent.get(i);
            covered = rows.get(i).sentAt() <= request.arrivedAt()
                    && (request.spoiled()
                            || (seen.mayBeLost(request) && !task.answers().contains(request.answer()))
                            || rows.stream().anyMatch(row -> row.request().equals(request.id())));
        }
        if (!covered) {
            seen.report("ledger", task + " after " + sent);
        }
    }

    private void checkCallback(Task task) {
        if (task.callsBack()
                && !calls.sightings().contains(new Sighting(task.work(), task.status(), task.answers(), true))) {
            seen.report("callback", "none told of " + task);
        }
    }

    private void checkRepeats(Work work) {
        List<Request> sent = seen.sentFor(work.key());
        Task task = seen.tasks.get(work.key());
        boolean atMostOnce = task != null && task.maxRetries() == 0 && !seen.wasAsked(Verb.REDO, work.key());
        if ((atMostOnce && sent.stream().filter(request -> !request.cutShort()).count() > 1)
                || (work.kind() == Kind.LIVE
                        && sent.stream().filter(request -> !request.spoiled()).count() > 1)) {
            seen.report("repeat", work + " was sent as " + sent);
        }
        sent.stream().collect(groupingBy(Request::question)).values().forEach(this::checkAskedAgain);
    }

    private void checkAskedAgain(List<Request> asked) {
        // A frozen replica may still let go a request that it had in hand, after its successor's.
        boolean keptIsLast = asked.stream()
                .dropWhile(request -> request.spoiled() || (seen.mayBeLost(request) && !seen.wasSaved(request)))
                .skip(1)
                .allMatch(seen::leftLate);
        if (!keptIsLast) {
            seen.report(
                    "repeat", "an answer was bought again in " + asked + " despite " + seen.excusesFor(asked.get(0)));
        }
    }

    private void checkSighting(Sighting sighting) {
        Task task = seen.tasks.get(sighting.work());
        boolean stands = task == null
                || seen.wasAsked(Verb.REDO, sighting.work())
                || (sighting.status().equals(task.status())
                        && sighting.answers().equals(task.answers()));
        if (!stands || !areOwn(sighting.work(), sighting.answers())) {
            seen.report("one outcome", "a caller was told " + sighting + " of " + task);
        }
    }

    private void checkView(View view) {
        if (!calls.followed().equals(view.events())
                || view.events().stream().map(Event::id).distinct().count()
                        < view.events().size()) {
            seen.report(
                    "stream",
                    "the resumed streams, with " + calls.followed().size()
                            + " events, differ from a replica's history of "
                            + view.events().size());
        }
        Map<String, Map<String, Long>> counted =
                seen.tasks.values().stream().collect(groupingBy(Task::group, groupingBy(Task::status, counting())));
        counted.forEach((group, counts) -> {
            if (!counts.equals(view.counts().get(group))) {
                seen.report("counts", group + " counts " + view.counts().get(group) + " for the tasks " + counts);
            }
        });
    }
}
