package dev.sluice.queue;

import dev.sluice.pipeline.Office;
import dev.sluice.provider.QuotaLine;
import dev.sluice.provider.Quotas;
import dev.sluice.provider.RetryPolicy;
import dev.sluice.store.Commit;
import dev.sluice.store.Controls;
import dev.sluice.store.Ledger;
import dev.sluice.store.QueueTable;
import dev.sluice.task.Event;
import dev.sluice.task.Failure;
import dev.sluice.task.Logs;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Status;
import dev.sluice.task.Task;
import dev.sluice.task.Waiting;
import dev.sluice.task.Waiting.Reason;
import dev.sluice.tracker.Waits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Starts tasks: in turn, from the lanes whose gate, budget and quota all allow one. Lives on the engine's thread. */
final class Dispatcher {
    private static final Logger LOG = Logger.getLogger(Dispatcher.class);
    private static final int MOST_IN_BACKOFF = 4096;

    private final Office office;
    private final Scheduler engine;
    private final Quotas quotas;
    private final QuotaLine line;
    private final RetryPolicy retryPolicy;
    private final Consumer<Task> watchTime;
    private final Map<String, QueueState> queues = new HashMap<>();
    private final Map<Long, Run> runs = new HashMap<>();
    private final Capacity capacity;
    private final Lanes lanes;
    private long revision = -1;
    private long round;
    private boolean woken;
    private boolean stopped;
    private Runnable onIdle = () -> {};

    /** {@code watchTime} is given each queued task that only the clock can move on. */
    Dispatcher(
            Office office, Quotas quotas, RetryPolicy retryPolicy, Inheritance inheritance, Consumer<Task> watchTime) {
        this.office = office;
        this.engine = office.store().engine();
        this.quotas = quotas;
        this.line = office.line();
        this.retryPolicy = retryPolicy;
        this.watchTime = watchTime;
        this.capacity = new Capacity(engine, Runtime.getRuntime().maxMemory(), this::wake);
        this.lanes = new Lanes(office.store(), inheritance.controls(), runs::containsKey, this::wake);
        follow(inheritance.controls(), inheritance.tokensUsed());
        inheritance.starts().forEach((queue, starts) -> queue(queue).gate.recall(starts));
    }

    /** Runs a round of starts after whatever else the engine has to do now, so that many causes share one. */
    void wake() {
        if (!woken) {
            woken = true;
            engine.execute(this::dispatch);
        }
    }

    void onCommit(Commit commit) {
        follow(commit.controls(), Map.of());
        for (Commit.Change change : commit.changes()) {
            Event event = change.event();
            Run run = runs.get(event.taskSeq());
            if (run != null && event.id() > run.task().version()) {
                // It was changed by a cancel, its deadline, or a dispatcher that took this one for dead.
                runs.remove(event.taskSeq());
                run.stop(event.status() == Status.CANCELLED ? Ledger.Ending.CANCELLED : outcomeOf(event));
                run = null;
            }
            lanes.withdraw(event.taskSeq(), event.id());
            Task task = change.task();
            if (run == null && task != null && task.status() == Status.QUEUED && !stopped) {
                watchTime.accept(task);
                offer(task);
            }
        }
        wake();
    }

    private static String outcomeOf(Event event) {
        return (Failure.EXPIRED.message().equals(event.error()) ? Failure.EXPIRED : Failure.INTERRUPTED).code();
    }

    /** Queues a task if it is ready and not in hand. */
    void offer(Task task) {
        if (task.ready() && !runs.containsKey(task.seq())) {
            readmit(task);
        }
    }

    /** Queues a task in hand, whose back-off has ended. */
    void readmit(Task task) {
        lanes.offer(task);
        wake();
    }

    /** Whether a task may wait out its back-off in memory. On a held model it leaves only its row. */
    boolean mayKeep(Task task) {
        return !stopped
                && runs.size() - capacity.tasks() < MOST_IN_BACKOFF
                && !quotas.probing(task.next().model());
    }

    void letGo(Run run) {
        runs.remove(run.task().seq(), run);
    }

    /** Counts a task that another replica runs against its gate and quota, until the returned action is run. */
    Runnable adopt(Task task) {
        Runnable permit = queue(task.spec().queue()).gate.adopt();
        Runnable pass = quotas.adopt(task.next().model());
        return () -> {
            permit.run();
            pass.run();
        };
    }

    /** Reads idle budgets from the store again, where an earlier dispatcher may since have settled its reservations. */
    void recountBudgets() {
        Map<String, LongConsumer> recounts = new HashMap<>();
        queues.forEach((name, queue) -> {
            if (queue.budget.isAtRest()) {
                recounts.put(name, queue.budget.recount());
            }
        });
        if (!recounts.isEmpty()) {
            office.store()
                    .write(tx -> QueueTable.tokensCounted(tx.sql()))
                    .subscribe()
                    .with(
                            used -> {
                                recounts.forEach((name, recount) -> recount.accept(used.getOrDefault(name, 0L)));
                                wake();
                            },
                            storeAway -> {});
        }
    }

    /** Starts nothing more, and runs the action once no attempt is left. */
    void stop(Runnable whenIdle) {
        stopped = true;
        onIdle = whenIdle;
        queues.values().forEach(queue -> queue.gate.close());
        List.copyOf(runs.values()).stream().filter(run -> !run.attempting()).forEach(this::interrupt);
        wake();
    }

    /** Ends the attempts that are left. Their tasks are queued again. */
    void interruptAll() {
        List.copyOf(runs.values()).forEach(this::interrupt);
    }

    private void interrupt(Run run) {
        run.stop(Failure.INTERRUPTED.code());
    }

    private void follow(Controls controls, Map<String, Long> tokensUsed) {
        if (controls.revision() <= revision || stopped) {
            return;
        }
        revision = controls.revision();
        controls.queues()
                .forEach((name, settings) -> queues.computeIfAbsent(
                                name,
                                absent ->
                                        new QueueState(settings, tokensUsed.getOrDefault(name, 0L), engine, this::wake))
                        .configure(settings));
        lanes.follow(controls);
    }

    private QueueState queue(String name) {
        return Objects.requireNonNull(queues.get(name));
    }

    private void dispatch() {
        woken = false;
        if (stopped) {
            if (capacity.tasks() == 0) {
                onIdle.run();
            }
            return;
        }
        line.serve();
        if (office.store().healthy() && office.inOffice().getAsBoolean()) {
            round++;
            for (Task task = next(); task != null && capacity.fits(task) && !capacity.behind(); task = next()) {
                start(task);
            }
        }
        queues.forEach((name, queue) -> queue.settle(lanes.hasBacklog(name)));
    }

    /** The task to start now, or null if there is none, or if it is still being loaded. */
    private @Nullable Task next() {
        Lane best = null;
        Task bestTask = null;
        for (Lanes.Demand demand : lanes.demands()) {
            // Comparing is far cheaper than asking gate, budget and quota, which counts when models are many.
            if (demand.stuckInRound == round || (best != null && !demand.hasLaneAheadOf(best))) {
                continue;
            }
            Lane lane = firstInLine(demand);
            Task task = lane == null ? null : candidateOf(lane);
            // Only the first in line is tried, so small requests cannot starve a large one.
            if (lane == null || (task != null && line.checkStart(task.next()) != null)) {
                demand.stuckInRound = round;
            } else if (best == null || Lane.ACROSS_MODELS.compare(lane, best) < 0) {
                best = lane;
                bestTask = task;
            }
        }
        return bestTask;
    }

    private @Nullable Lane firstInLine(Lanes.Demand demand) {
        Lane first = null;
        for (TreeSet<Lane> order : demand.byQueue.values()) {
            Lane lane = order.first();
            QueueState queue = queue(lane.key.queue());
            if ((first == null || Lane.TURNS.compare(lane, first) < 0)
                    && queue.mayStart()
                    && !lanes.searching(lane.key.queue())) {
                Task task = candidateOf(lane);
                first = task == null || queue.budget.admits(task.next()) ? lane : first;
            }
        }
        return first;
    }

    private @Nullable Task candidateOf(Lane lane) {
        return quotas.probing(lane.key.model()) ? lane.leastTried() : lane.head();
    }

    private void start(Task task) {
        lanes.take(task);
        if (task.overdue(engine.now())) {
            // The timekeeper is about to fail it.
            return;
        }
        QueueState queue = queue(task.spec().queue());
        queue.permit().subscribe().with(permit -> {
            var admission =
                    new Admission(task, permit, line.takeStart(task.next(), task.seq()), queue.budget, capacity);
            Run retrying = runs.get(task.seq());
            if (retrying != null) {
                retrying.admit(admission);
                return;
            }
            var run = new Run(this, office, task);
            runs.put(task.seq(), run);
            run.admit(admission);
            run.toTheEnd(retryPolicy)
                    .subscribe()
                    .with(
                            done -> {},
                            fault -> Logs.fault(
                                    LOG,
                                    "A task could not be written: id="
                                            + Logs.quote(task.spec().id()),
                                    fault));
        });
    }

    /** Why each queue's tasks for each model are held back. */
    Waits waits() {
        Map<Waits.Key, Waiting> reasons = new HashMap<>();
        for (Lanes.Demand demand : lanes.demands()) {
            for (TreeSet<Lane> order : demand.byQueue.values()) {
                Task head = order.first().head();
                Waiting reason = head == null ? null : whyNot(head);
                if (head != null && reason != null) {
                    reasons.put(new Waits.Key(head.spec().queue(), head.next().model()), reason);
                }
            }
        }
        return new Waits(reasons);
    }

    /** Why a ready task could not start now. Its queue may be so new that nothing is known of it. */
    @Nullable
    Waiting whyNot(Task task) {
        if (!queues.containsKey(task.spec().queue())) {
            return null;
        }
        Waiting reason = Waiting.graver(queue(task.spec().queue()).whyNot(task), quotas.check(task.next(), false));
        return reason != null || capacity.fits(task)
                ? reason
                : new Waiting(Reason.CAPACITY, Waiting.INDEFINITELY, "Sluice runs as many tasks as its memory allows");
    }
}
