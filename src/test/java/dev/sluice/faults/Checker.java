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
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.sluice.faults.History.Budget;
import dev.sluice.faults.History.Cancel;
import dev.sluice.faults.History.Concurrency;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Limit;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Rate;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.View;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Holds a {@link History} against the guarantees. The constants are its allowances for a slow machine. */
final class Checker {
    /** How long an answer may take from the provider's socket to the disk. */
    static final long COMMIT_LAG_MS = 2000;

    /** How long a request may take from Sluice to the provider's log. */
    static final long TRANSIT_MS = 2000;

    /** How long after a limit admits a request its ledger row may be dated. */
    static final long ADMISSION_LAG_MS = 250;

    private static final Map<String, Set<String>> MAY_FOLLOW = Map.of(
            "",
            Set.of(QUEUED),
            QUEUED,
            Set.of(PROCESSING, CANCELLED),
            PROCESSING,
            Set.of(QUEUED, COMPLETED, FAILED, CANCELLED));

    private final History history;
    private final Map<String, Task> tasks;
    private final List<Request> requests;
    private final List<Event> events;
    private final List<String> broken = new ArrayList<>();

    private Checker(History history) {
        this.history = history;
        this.tasks = history.tasks().stream().collect(toMap(Task::id, task -> task));
        this.requests = history.requests().stream()
                .sorted(comparingLong(Request::arrivedAt))
                .toList();
        this.events = history.views().get(0).events();
    }

    /** Every broken invariant, each starting with its name. */
    static List<String> check(History history) {
        var checker = new Checker(history);
        history.surprises().forEach(surprise -> checker.report("answers", surprise));
        checker.checkOrders();
        checker.checkTasks();
        history.sightings().forEach(checker::checkSighting);
        history.limits().forEach(checker::checkLimit);
        history.views().forEach(checker::checkView);
        return checker.broken;
    }

    private void checkOrders() {
        Set<String> unordered = new HashSet<>(tasks.keySet());
        requests.forEach(request -> unordered.add(request.task()));
        events.forEach(event -> unordered.add(event.task()));
        for (Order order : history.orders()) {
            List<String> stored =
                    order.ids().stream().filter(tasks::containsKey).toList();
            if (stored.size() < order.ids().size() && (order.acknowledged() || !stored.isEmpty())) {
                report("lost", "of " + order + " the store has " + stored);
            }
            stored.forEach(unordered::remove);
        }
        unordered.forEach(id -> report("phantom", id + " is not both submitted and stored"));
    }

    private void checkTasks() {
        Map<String, List<Event>> eventsByTask = events.stream().collect(groupingBy(Event::task));
        Map<String, List<Request>> requestsByTask = requests.stream().collect(groupingBy(Request::task));
        Set<String> cancelled = history.cancels().stream().map(Cancel::target).collect(toSet());
        for (Task task : history.tasks()) {
            List<Request> sent = requestsByTask.getOrDefault(task.id(), List.of());
            checkEvents(task, eventsByTask.getOrDefault(task.id(), List.of()));
            checkOutcome(task, sent, cancelled);
            checkLedger(task, sent);
            checkRepeats(task, sent);
        }
    }

    private void checkEvents(Task task, List<Event> own) {
        String status = "";
        boolean legal = true;
        for (Event event : own) {
            legal &= MAY_FOLLOW.getOrDefault(status, Set.of()).contains(event.status());
            status = event.status();
        }
        if (!legal || !isFinal(status) || !status.equals(task.status())) {
            List<String> statuses = own.stream().map(Event::status).toList();
            report("one outcome", task.id() + " is " + task.status() + " after " + statuses);
        }
    }

    private void checkOutcome(Task task, List<Request> sent, Set<String> cancelled) {
        boolean earned = switch (task.status()) {
            case COMPLETED ->
                sent.stream()
                        .anyMatch(request ->
                                !request.sabotaged() && request.answer().equals(task.answer()));
            case CANCELLED -> Stream.of(task.id(), task.group(), task.queue()).anyMatch(cancelled::contains);
            case FAILED ->
                task.attempts() > task.maxRetries() && sent.stream().allMatch(request -> mayBeLost(task, request));
            default -> true;
        };
        if (!earned) {
            report("own outcome", task + " after " + sent);
        }
    }

    private void checkLedger(Task task, List<Request> sent) {
        List<Row> rows = task.ledger().stream()
                .filter(row -> !row.outcome().equals("not_sent"))
                .toList();
        boolean covered =
                rows.size() >= sent.size() && task.attempts() == task.ledger().size();
        for (int i = 0; covered && i < sent.size(); i++) {
            covered = rows.get(i).sentAt() <= sent.get(i).arrivedAt();
        }
        long paid = rows.stream().filter(row -> row.outcome().equals("ok")).count();
        long answers = sent.stream().filter(request -> !request.sabotaged()).count();
        if (!covered || paid > answers || (paid == 0 && task.status().equals(COMPLETED))) {
            report("ledger", task + " after " + sent);
        }
    }

    private void checkRepeats(Task task, List<Request> sent) {
        long sound = sent.stream().filter(request -> !mayBeLost(task, request)).count();
        // A frozen replica may still let go a request that it had in hand, after its successor's.
        boolean soundIsLast = sent.stream()
                .dropWhile(request -> mayBeLost(task, request))
                .skip(1)
                .allMatch(this::inFlightAtLoss);
        if (sound > 1 || !soundIsLast || (task.maxRetries() == 0 && sent.size() > 1)) {
            report("repeat", task + " after " + sent);
        }
    }

    private boolean mayBeLost(Task task, Request request) {
        return request.sabotaged() || inFlightAtLoss(request) || timedOut(task, request);
    }

    private boolean inFlightAtLoss(Request request) {
        return history.losses().stream()
                .anyMatch(loss -> loss.replica().equals(request.replica())
                        && request.arrivedAt() <= loss.until() + TRANSIT_MS
                        && request.endedAt() >= loss.from() - COMMIT_LAG_MS);
    }

    private static boolean timedOut(Task task, Request request) {
        return rowOf(task, request)
                .filter(row -> row.outcome().equals("timeout"))
                .isPresent();
    }

    private static Optional<Row> rowOf(Task task, Request request) {
        return task.ledger().stream()
                .filter(row -> row.sentAt() <= request.arrivedAt())
                .reduce((earlier, later) -> later);
    }

    private void checkSighting(Sighting sighting) {
        Task task = tasks.get(sighting.task());
        if (task == null || !sighting.equals(new Sighting(task.id(), task.status(), task.answer()))) {
            report("one outcome", "a caller was told " + sighting + " of " + task);
        }
    }

    private void checkLimit(Limit limit) {
        List<Request> limited = requests.stream()
                .filter(request -> covers(limit, request.task()))
                .toList();
        if (limit instanceof Concurrency concurrency) {
            checkRequestsAtOnce(concurrency, limited);
            if (concurrency.gate()) {
                checkTasksAtOnce(concurrency);
            }
        } else if (limit instanceof Rate rate) {
            checkRate(rate, limited);
        } else if (limit instanceof Budget budget) {
            long used = limited.stream()
                    .filter(request -> request.arrivedAt() < budget.until())
                    .mapToLong(Request::tokens)
                    .sum();
            if (used > budget.tokens()) {
                report("limit", used + " tokens against " + budget);
            }
        }
    }

    private boolean covers(Limit limit, String id) {
        return tasks.containsKey(id) && limit.queues().contains(tasks.get(id).queue());
    }

    /** Leaves out requests that Sluice may have given up on before the provider could know. */
    private void checkRequestsAtOnce(Concurrency limit, List<Request> limited) {
        List<Long> ends = new ArrayList<>();
        for (Request request : limited) {
            Task task = tasks.get(request.task());
            boolean kept = task.status().equals(COMPLETED) && task.answer().equals(request.answer());
            if (kept || (request.sabotaged() && request.answered() && awaited(task, request))) {
                ends.removeIf(end -> end <= request.arrivedAt());
                ends.add(request.endedAt());
                if (ends.size() > limit.most()) {
                    report("limit", ends.size() + " requests at once against " + limit + ", with " + request);
                }
            }
        }
    }

    private boolean awaited(Task task, Request request) {
        return !task.status().equals(CANCELLED) && !inFlightAtLoss(request) && !timedOut(task, request);
    }

    private void checkTasksAtOnce(Concurrency limit) {
        Set<String> running = new HashSet<>();
        for (Event event : events) {
            if (!event.status().equals(PROCESSING)) {
                running.remove(event.task());
            } else if (covers(limit, event.task()) && running.add(event.task()) && running.size() > limit.most()) {
                report("limit", running + " run at once against " + limit);
            }
        }
    }

    /** Counts the requests that are sure to have left within one window. */
    private void checkRate(Rate limit, List<Request> limited) {
        List<Request> window = new ArrayList<>();
        for (Request request : limited) {
            window.add(request);
            window.removeIf(earlier -> request.arrivedAt() - leftAfter(earlier) >= limit.windowMs() - ADMISSION_LAG_MS);
            int sum =
                    limit.inTokens() ? window.stream().mapToInt(Request::tokens).sum() : window.size();
            if (sum > limit.most()) {
                report("limit", sum + " against " + limit + ", from " + window.get(0) + " to " + request);
            }
        }
    }

    private long leftAfter(Request request) {
        long recorded =
                rowOf(tasks.get(request.task()), request).map(Row::sentAt).orElse(0L);
        return Math.max(recorded, request.arrivedAt() - TRANSIT_MS);
    }

    private void checkView(View view) {
        List<Event> followed = history.followed();
        int same = 0;
        while (same < Math.min(followed.size(), view.events().size())
                && followed.get(same).equals(view.events().get(same))
                && (same == 0
                        || followed.get(same).id() > followed.get(same - 1).id())) {
            same++;
        }
        if (same < Math.max(followed.size(), view.events().size())) {
            report(
                    "stream",
                    "the resumed stream and the history of " + view.replica() + " part after " + same + " events");
        }
        Map<String, Map<String, Long>> counted =
                history.tasks().stream().collect(groupingBy(Task::group, groupingBy(Task::status, counting())));
        if (!counted.equals(view.counts())) {
            report("counts", view.replica() + " counts " + view.counts() + " for the tasks " + counted);
        }
    }

    private void report(String invariant, String detail) {
        broken.add(invariant + ": " + detail);
    }
}
