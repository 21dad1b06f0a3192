package dev.sluice.lifecycle;

import dev.sluice.intake.Staging;
import dev.sluice.model.Counts;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchErasure;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.tracker.Waiters;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;

/** Erases finished tasks on request. */
public final class Erasure {
    private final Store store;
    private final Waiters waiters;

    public Erasure(Store store, Waiters waiters) {
        this.store = store;
        this.waiters = waiters;
    }

    public Uni<Void> task(String id) {
        return store.write(tx -> {
                    Task task = TaskCommands.require(tx, id);
                    if (!task.status().finished()) {
                        throw new ApiError(409, "The task is " + task.status().wireName() + "; cancel it first.");
                    }
                    BatchErasure.requireErasable(tx.sql(), task);
                    TaskEraser.erase(tx, List.of(task));
                    return task;
                })
                .chain(this::cleared);
    }

    /** Erases a group that has no unfinished task, a chunk a commit. It spares whatever joins the group meanwhile. */
    public Uni<Void> group(Scope scope) {
        return Staging.arrivingIn(store, scope)
                .chain(uploads -> Staging.settle(store, uploads))
                .call(() -> waiters.massCancelsDone(scope))
                .chain(() -> store.write(tx -> requireFinished(tx, scope)))
                .chain(through -> Chunks.untilDone(store.write(tx -> eraseChunk(tx, scope, through))))
                .chain(this::cleared);
    }

    /** Emits when the text is gone, also that of a batch's input file. */
    private Uni<Void> cleared() {
        return store.writeUntilCommitted(Uploads::deletedFiles)
                .chain(files -> Staging.settle(store, files))
                .chain(store::scrubbed);
    }

    /** Returns the last event so far. */
    private static long requireFinished(Tx tx, Scope scope) {
        Counts counts = CountTable.covered(tx.sql(), scope, tx.now()).counts();
        if (counts.total() == 0) {
            // A misspelt name must not pass for an erasure.
            throw new ApiError(404, "There is no task in the group \"" + scope.group() + "\".");
        }
        if (counts.active() > 0) {
            throw new ApiError(409, "The group has unfinished tasks (" + counts.active() + "); cancel them first.");
        }
        BatchErasure.requireErasable(tx.sql(), Objects.requireNonNull(scope.group()));
        return tx.lastEvent();
    }

    private static boolean eraseChunk(Tx tx, Scope scope, long throughEvent) {
        List<Task> left = TaskPages.page(tx.sql(), scope, Status.FINISHED, Order.FINISHED, 0, TaskEraser.CHUNK).stream()
                .filter(task -> task.version() <= throughEvent)
                .toList();
        TaskEraser.erase(tx, TaskEraser.oneCommitOf(tx.sql(), left));
        return !left.isEmpty();
    }
}
