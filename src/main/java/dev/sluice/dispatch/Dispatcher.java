package dev.sluice.dispatch;

import dev.sluice.dispatch.admission.Admission;
import dev.sluice.dispatch.admission.Capacity;
import dev.sluice.dispatch.admission.Gate;
import dev.sluice.dispatch.attempt.AttemptContext;
import dev.sluice.dispatch.attempt.FailedRequest;
import dev.sluice.dispatch.lanes.LaneOrder;
import dev.sluice.dispatch.lanes.Lanes;
import dev.sluice.dispatch.lanes.ModelLanes;
import dev.sluice.dispatch.lanes.Precedence;
import dev.sluice.dispatch.packing.Packer;
import dev.sluice.model.Budget;
import dev.sluice.model.Event;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.routing.Router;
import dev.sluice.request.Stopped;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Controls;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Waits;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Sends tasks to their gates in the {@link StartOrder}, and stops those that a commit takes away. Lives on the event loop. */
final class Dispatcher {
    private static final Logger LOG = Logger.getLogger(Dispatcher.class);
    private static final int MOST_IN_BACKOFF = 4096;

    private final AttemptContext context;
    private final Scheduler loop;
    private final Router router;
    private final QuotaLine line;
    private final TaskRunner runner;
    private final Consumer<Task> watchTime;
    private final Map<String, QueueState> queues = new HashMap<>();
    private final Map<Long, TaskRun> runs = new HashMap<>();
    private final Capacity capacity;
    private final Lanes lanes;
    private final Prober prober;
    private final SidelinedTasks sidelined;
    private final BudgetWaits budgets;
    private final StartOrder order;
    private long revision = -1;
    /** The queue to whose gate a task is being sent at this moment. */
    private @Nullable QueueState starting;

    private boolean woken;
    private boolean stopped;
    private Runnable onIdle = () -> {};

    /** {@code watchTime} is given each queued task that only the clock can move on. */
    Dispatcher(
            AttemptContext context,
            Router router,
            TaskRunner runner,
            RecoveredState recovered,
            Consumer<Task> watchTime) {
        this.context = context;
        this.loop = context.loop();
        this.router = router;
        this.line = context.line();
        this.runner = runner;
        this.watchTime = watchTime;
        this.capacity = new Capacity(loop, context.memory(), this::wake);
        var precedence = new Precedence(line.shares());
        this.lanes = new Lanes(context.store(), recovered.controls(), precedence, this::attempting, this::wake);
        this.prober = new Prober(context, router, line, this::attempting, this::wake);
        this.budgets = new BudgetWaits(context.balances(), lanes, loop, this::wake);
        this.sidelined = new SidelinedTasks(router, line);
        this.order =
                new StartOrder(lanes, precedence, queues, router, line, prober, sidelined, budgets, context.packer());
        follow(recovered.controls());
        recovered.starts().forEach((queue, starts) -> queue(queue).gate.recall(starts));
    }

    /** Runs a round of starts after whatever else the event loop has to do now, so that many causes share one. */
    void wake() {
        if (!woken) {
            woken = true;
            loop.execute(this::dispatch);
        }
    }

    void onCommit(Commit commit) {
        follow(commit.controls());
        for (Commit.Change change : commit.changes()) {
            Event event = change.event();
            TaskRun run = runs.get(event.taskSeq());
            if (run != null && event.id() > run.task().version()) {
                // It was changed by a cancel, its deadline, or a dispatcher that took this one for dead.
                runs.remove(event.taskSeq());
                run.stop(event.status() == Status.CANCELLED ? Ledger.Ending.CANCELLED : outcomeOf(event));
            }
            lanes.withdraw(event.taskSeq(), event.id());
            prober.withdraw(event);
            sidelined.withdraw(event);
            Task task = change.task();
            if (task != null && task.status() == Status.QUEUED && !stopped) {
                watchTime.accept(task);
                offer(task);
            }
        }
        wake();
    }

    private static String outcomeOf(Event event) {
        return (Failure.EXPIRED.message().equals(event.error()) ? Failure.EXPIRED : Failure.INTERRUPTED).code();
    }

    /** Queues a task if it is ready. */
    void offer(Task task) {
        if (task.ready() && !attempting(task.seq())) {
            lanes.offer(task);
            wake();
        }
    }

    private boolean attempting(long seq) {
        TaskRun run = runs.get(seq);
        return run != null && run.attempting();
    }

    /** Ends the holds that no task is behind. Returns whether any is left. */
    boolean lapseHolds() {
        Set<String> inHand = Stream.concat(runs.values().stream().map(TaskRun::task), sidelined.all())
                .map(task -> task.next().model())
                .collect(Collectors.toSet());
        return router.lapseHolds(model -> inHand.contains(model) || lanes.hasTasksFor(model));
    }

    /** Whether a task may wait out its back-off in memory. On a held model it leaves only its row. */
    boolean mayKeep(Task task) {
        return !stopped
                && runs.size() - capacity.tasks() < MOST_IN_BACKOFF
                && !router.probing(task.next().model());
    }

    void letGo(TaskRun run) {
        runs.remove(run.task().seq(), run);
    }

    /** Counts a task that another replica runs against its gate and quota, until the returned action is run. */
    Runnable adopt(Task task) {
        Runnable permit = queue(task.spec().queue()).gate.adopt();
        Runnable pass = router.adopt(task.next().model(), task.attemptCounts().provider());
        return () -> {
            permit.run();
            pass.run();
        };
    }

    void onBalances(List<Budget> readings) {
        if (context.balances().update(readings) && !stopped) {
            budgets.reconsider();
        }
    }

    /** Starts nothing more, and runs the action once no attempt is left. */
    void stop(Runnable whenIdle) {
        stopped = true;
        onIdle = whenIdle;
        budgets.close();
        queues.values().forEach(queue -> queue.gate.close());
        List.copyOf(runs.values()).stream().filter(run -> !run.attempting()).forEach(this::interrupt);
        wake();
    }

    /** Ends the attempts that are left. Their tasks are queued again. */
    void interruptAll() {
        List.copyOf(runs.values()).forEach(this::interrupt);
    }

    private void interrupt(TaskRun run) {
        run.stop(Failure.INTERRUPTED.code());
    }

    private void follow(Controls controls) {
        if (controls.revision() <= revision || stopped) {
            return;
        }
        revision = controls.revision();
        lanes.follow(controls);
        controls.queues()
                .forEach((name, settings) -> queues.computeIfAbsent(name, absent -> new QueueState(settings, loop))
                        .configure(settings));
        context.balances().follow(controls.budgets());
        budgets.reconsider();
    }

    private QueueState queue(String name) {
        return Objects.requireNonNull(queues.get(name));
    }

    private void dispatch() {
        woken = false;
        if (stopped) {
            context.packer().closeGatherings(false, model -> false);
            if (capacity.tasks() == 0) {
                onIdle.run();
            }
            return;
        }
        line.serve();
        sidelined.release(this::offer);
        order.beginRound();
        for (Task task = next(); task != null; task = next()) {
            starting = queue(task.spec().queue());
            start(task, starting);
        }
        starting = null;
        context.packer().closeGatherings(capacity.behind(), this::startUnderWay);
    }

    /** Fault tolerance takes a turn of the event loop to bring a task to its gate. */
    private boolean startUnderWay(String model) {
        return queues.values().stream().anyMatch(queue -> queue.taskAtGate && model.equals(queue.modelAtOpenGate));
    }

    /** The task whose turn it is, if this process can start it now. */
    private @Nullable Task next() {
        if (stopped || !context.store().healthy() || !context.holdsLease().getAsBoolean()) {
            return null;
        }
        Task task = order.next();
        // A task past its deadline is about to be failed by the timekeeper.
        for (; task != null && (task.overdue(loop.now()) || budgets.setsAside(task)); task = order.next()) {
            prober.started(task);
            lanes.setAside(task);
        }
        return task != null && capacity.fits(task) && !capacity.behind() ? task : null;
    }

    /** Sends the task to its gate. It stays in its lane until it has a permit. */
    private void start(Task task, QueueState queue) {
        TaskRun retrying = runs.remove(task.seq());
        queue.taskAtGate = true;
        queue.modelAtOpenGate = queue.gate.isOpen() ? task.next().model() : null;
        if (retrying != null) {
            if (retrying.takeTurn(task)) {
                return;
            }
            interrupt(retrying);
        }
        runner.run(new TaskRun(this, context, queue.gate, task)).subscribe().with(done -> {}, failure -> {
            if (!(failure instanceof FailedRequest || failure instanceof Stopped)) {
                Logs.fault(
                        LOG,
                        "A task could not be written: id="
                                + Logs.quote(task.spec().id()),
                        failure);
            }
        });
    }

    /** Gives a task that has its permit all else that it needs. After a wait at the gate it must still be the next. */
    Uni<Admission> admit(TaskRun run, Gate.Permit permit) {
        QueueState queue = queue(run.task().spec().queue());
        if (queue.equals(starting)) {
            queue.taskAtGate = false;
            return Uni.createFrom().item(admission(run, permit));
        }
        return Uni.createFrom()
                .item(() -> {
                    queue.taskAtGate = false;
                    wake();
                    order.beginRound();
                    Task next = next();
                    if (next == null
                            || next.seq() != run.task().seq()
                            || next.version() != run.task().version()
                            || next.next().tier() != run.task().next().tier()) {
                        throw Stopped.INSTANCE;
                    }
                    return admission(run, permit);
                })
                .runSubscriptionOn(loop);
    }

    private Admission admission(TaskRun run, Gate.Permit permit) {
        Task task = run.task();
        runs.put(task.seq(), run);
        prober.started(task);
        lanes.take(task);
        return new Admission(task, permit, permitFor(task), context.balances().hold(task, budgets.fit(task)), capacity);
    }

    private QuotaPermit permitFor(Task task) {
        Packer packer = context.packer();
        return packer.hasPlaceFor(task)
                ? packer.takePlace(task)
                : packer.share(
                        task,
                        line.takeStart(task.next(), task.seq(), task.spec().tenant()),
                        () -> lanes.hasTasksFor(task.next().model()));
    }

    int modelsWaiting() {
        return lanes.byModel().size();
    }

    /** By model, a sample of the requests that wait. */
    Map<String, List<TokenDemand>> upcoming() {
        return lanes.upcoming();
    }

    /** Why each queue's tasks for each model are held back. */
    Waits waits() {
        Map<Waits.Key, Waiting> reasons = new HashMap<>();
        budgets.explain(reasons);
        for (ModelLanes model : lanes.byModel()) {
            for (LaneOrder turns : model.byQueue.values()) {
                Task head = turns.first().head();
                if (head != null) {
                    reasons.compute(
                            new Waits.Key(head.spec().queue(), head.next().model()),
                            (key, other) -> Waiting.graver(other, limitOn(head)));
                }
            }
        }
        sidelined
                .all()
                .forEach(task -> reasons.computeIfAbsent(
                        new Waits.Key(task.spec().queue(), task.next().model()), key -> limitOn(task)));
        return new Waits(reasons);
    }

    /** Why a ready task could not start now. Its queue may be so new that nothing is known of it. */
    @Nullable
    Waiting whyNot(Task task) {
        return queues.containsKey(task.spec().queue())
                ? Waiting.graver(budgets.fit(task).waiting(), limitOn(task))
                : null;
    }

    /** What holds back all of the queue's tasks for that model, whatever their budgets. */
    private @Nullable Waiting limitOn(Task task) {
        Waiting reason =
                Waiting.graver(queue(task.spec().queue()).gate.whyClosed(), router.peek(task.next(), task.seq()));
        return reason != null || capacity.fits(task)
                ? reason
                : new Waiting(Reason.CAPACITY, Waiting.INDEFINITELY, "Sluice runs as many tasks as its memory allows");
    }
}
