package dev.sluice.faults;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Intent;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Loss;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.Work;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A {@link History} by work, and what it shows of each request. The constants are allowances for a slow machine. */
final class Evidence {
    /** How long a request may take from Sluice to the provider's log. */
    static final long TRANSIT_MS = 2000;

    final History history;
    final Map<String, Work> works = new LinkedHashMap<>();
    final Map<String, Task> tasks = new LinkedHashMap<>();
    /** In the order of their arrival. */
    final List<Request> requests;

    final List<Event> events;
    final List<String> broken = new ArrayList<>();

    private final Map<String, List<Request>> requestsByWork;

    Evidence(History history) {
        this.history = history;
        history.calls().orders().forEach(order -> order.works().forEach(work -> works.put(work.key(), work)));
        for (Task task : history.books().tasks()) {
            if (tasks.put(task.work(), task) != null) {
                report("one outcome", task.work() + " has two tasks");
            }
        }
        this.requests = history.requests().stream()
                .sorted(comparingLong(Request::arrivedAt))
                .toList();
        this.requestsByWork = requests.stream().collect(groupingBy(Request::work));
        this.events = history.books().views().get(0).events().stream()
                .sorted(comparingLong(Event::id))
                .toList();
    }

    void report(String invariant, String detail) {
        broken.add(invariant + ": " + detail);
    }

    List<Request> sentFor(String work) {
        return requestsByWork.getOrDefault(work, List.of());
    }

    List<Request> within(List<String> scopes) {
        return requests.stream()
                .filter(request -> works.containsKey(request.work())
                        && scopes.stream().anyMatch(works.get(request.work())::within))
                .toList();
    }

    boolean wasAsked(Verb verb, String work) {
        return intents(verb, work).findAny().isPresent();
    }

    /** Whether a fault or a cancel can have kept the provider's answer from the disk. Nothing excuses a line of a batch. */
    boolean mayBeLost(Request request) {
        return !request.replica().equals(Request.IN_BATCH)
                && (inFlightAtLoss(request) || inFlightAtCancel(request) || timedOut(request) || hungUpOn(request));
    }

    /** The losses of its sender and the cancels of its work, whenever they were. */
    List<Record> excusesFor(Request request) {
        return Stream.<Record>concat(
                        history.losses().stream().filter(loss -> loss.replica().equals(request.replica())),
                        intents(Verb.CANCEL, request.work()))
                .toList();
    }

    boolean inFlightAtLoss(Request request) {
        return lossesOf(request).findAny().isPresent();
    }

    /** Whether its sender was cut off while it had the request in hand, and came back. */
    boolean leftLate(Request request) {
        return lossesOf(request).anyMatch(loss -> !loss.fatal());
    }

    /**
     * Whether the ledger shows that the answer was saved. A pack is settled ahead of its tasks, and so is any request
     * whose task has been cancelled or taken over.
     */
    boolean wasSaved(Request request) {
        return !inFlightAtCancel(request)
                && lossesOf(request).allMatch(Loss::fatal)
                && ledgerOf(request)
                        .anyMatch(row -> row.request().equals(request.id())
                                && row.outcome().equals("ok")
                                && row.sharedBy() == 1);
    }

    boolean timedOut(Request request) {
        return ledgerOf(request)
                .anyMatch(row -> row.outcome().equals("timeout")
                        && row.sentAt() <= request.arrivedAt()
                        && row.sentAt() >= request.arrivedAt() - TRANSIT_MS);
    }

    /** The time of its row in the ledger, or 0. */
    long recordedAt(Request request) {
        return ledgerOf(request)
                .mapToLong(Row::sentAt)
                .filter(time -> time <= request.arrivedAt())
                .max()
                .orElse(0);
    }

    private Stream<Row> ledgerOf(Request request) {
        return Stream.ofNullable(tasks.get(request.work())).flatMap(task -> task.ledger().stream());
    }

    /** A live caller's patience ends by itself. */
    private boolean hungUpOn(Request request) {
        Work work = works.get(request.work());
        return work != null
                && work.kind() == Kind.LIVE
                && history.calls().sightings().stream()
                        .noneMatch(told -> told.work().equals(work.key()));
    }

    private boolean inFlightAtCancel(Request request) {
        return intents(Verb.CANCEL, request.work())
                .anyMatch(cancel -> inFlight(request, cancel.from(), cancel.until()));
    }

    private Stream<Loss> lossesOf(Request request) {
        return history.losses().stream()
                .filter(loss ->
                        loss.replica().equals(request.replica()) && inFlight(request, loss.from(), loss.until()));
    }

    private boolean inFlight(Request request, long from, long until) {
        return request.arrivedAt() <= until + TRANSIT_MS && request.endedAt() >= from - history.commitLagMs();
    }

    private Stream<Intent> intents(Verb verb, String key) {
        Work work = works.get(key);
        return history.calls().intents().stream()
                .filter(intent -> intent.verb() == verb && work != null && work.within(intent.scope()));
    }
}
