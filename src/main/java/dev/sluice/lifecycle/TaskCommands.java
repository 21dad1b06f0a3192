package dev.sluice.lifecycle;

import dev.sluice.intake.KnownIds;
import dev.sluice.intake.Staging;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenants;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.tasks.MassCancels;
import dev.sluice.store.tasks.StagedTasks;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.support.ApiError;
import dev.sluice.tracker.Waiters;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;

/** Cancels and retries. Each is only a write: the dispatcher, wherever it runs, hears of the commit. */
public final class TaskCommands {
    private static final int CHUNK = 1000;

    private final Store store;
    private final Waiters waiters;

    public TaskCommands(Store store, Waiters waiters) {
        this.store = store;
        this.waiters = waiters;
    }

    public Uni<Task> cancel(String id) {
        return store.write(tx -> {
            Task task = require(tx, id);
            return task.status().finished() ? task : Objects.requireNonNull(tx.move(task, task.cancelled(tx.now())));
        });
    }

    public Uni<Task> retry(String id) {
        return store.write(tx -> {
            if (StagedTasks.reserved(tx, List.of(id)).containsKey(id)) {
                throw KnownIds.reservedRefusal(id);
            }
            Task task = require(tx, id);
            if (task.status() != Status.FAILED && task.status() != Status.CANCELLED) {
                throw new ApiError(
                        409,
                        "The task is " + task.status().wireName() + "; only a failed or cancelled one is retried.");
            }
            tx.controls().tenants().require(task.spec().tenant()).requireFor(task.spec(), task.next());
            if (tx.controls().closedGroups().contains(task.spec().group())) {
                throw new ApiError(409, "The task's batch is being stopped, or its job changed; retry it after that.");
            }
            return Objects.requireNonNull(tx.move(task, task.revived(tx.now())));
        });
    }

    private record Cancelled(long tasks, boolean moreArriving) {}

    /**
     * Cancels the scope's waiting tasks and, if asked, its running ones. Emits how many. Those of a published upload are
     * cancelled commit by commit as they are added, since they would run during a wait for the last. A batch that is
     * still validating and a job that is still starting are stopped first, so that they queue nothing between these steps.
     */
    public Uni<Long> cancelAll(Scope scope, boolean running) {
        return store.write(tx -> {
                    JobTable.stopStarting(tx, scope);
                    return BatchTable.cancelValidating(tx, scope);
                })
                .chain(() -> Staging.arrivingIn(store, scope))
                .chain(uploads -> store.write(tx -> {
                            boolean more = false;
                            for (long upload : uploads) {
                                more |= Uploads.advance(tx, upload);
                            }
                            return new Cancelled(cancelAdded(tx, scope, running), more);
                        })
                        .repeat()
                        .whilst(Cancelled::moreArriving)
                        .collect()
                        .with(Collectors.summingLong(Cancelled::tasks)));
    }

    private static long cancelAdded(Tx tx, Scope scope, boolean running) {
        List<Task> aborted =
                running ? TaskPages.withStatus(tx.sql(), scope, Status.PROCESSING, 0, Integer.MAX_VALUE) : List.of();
        tx.move(aborted.stream()
                .map(task -> new Move(task, task.cancelled(tx.now())))
                .toList());
        return aborted.size() + MassCancels.begin(tx, scope);
    }

    /** How far a mass retry has come. It leaves alone whatever finishes after {@code throughEvent}. */
    private record Progress(long throughEvent, long after, long retried, boolean done) {}

    /** Queues the scope's tasks of that status again, a chunk a commit. Emits how many. */
    public Uni<Long> retryAll(Scope scope, Status status) {
        var progress = new AtomicReference<>(new Progress(Long.MAX_VALUE, 0, 0, false));
        return waiters.massCancelsDone(scope)
                .chain(() -> store.write(tx -> retryChunk(tx, scope, status, Objects.requireNonNull(progress.get())))
                        .invoke(progress::set)
                        .repeat()
                        .whilst(chunk -> !chunk.done())
                        .collect()
                        .last())
                .map(Progress::retried);
    }

    private static Progress retryChunk(Tx tx, Scope scope, Status status, Progress before) {
        Tenants tenants = tx.controls().tenants();
        long through = Math.min(before.throughEvent(), tx.lastEvent());
        List<Task> chunk = TaskPages.withStatus(tx.sql(), scope, status, before.after(), CHUNK);
        // A task that an upload is about to replace must stay finished.
        Set<String> replaced = StagedTasks.reserved(
                        tx, chunk.stream().map(task -> task.spec().id()).toList())
                .keySet();
        List<Move> moves = chunk.stream()
                .filter(task -> task.version() <= through
                        && !tx.controls().closedGroups().contains(task.spec().group())
                        && !replaced.contains(task.spec().id())
                        && tenants.allowRetryOf(task))
                .map(task -> new Move(task, task.revived(tx.now())))
                .toList();
        long retried = tx.move(moves).stream().filter(Objects::nonNull).count();
        boolean done = chunk.size() < CHUNK;
        return new Progress(through, done ? 0 : chunk.get(CHUNK - 1).seq(), before.retried() + retried, done);
    }

    static Task require(Tx tx, String id) {
        Task task = TaskTable.current(tx, List.of(id)).get(id);
        if (task == null) {
            throw ApiError.noSuchTask(id);
        }
        return task;
    }
}
