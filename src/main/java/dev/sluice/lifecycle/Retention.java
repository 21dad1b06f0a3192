package dev.sluice.lifecycle;

import dev.sluice.cluster.Chore;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.store.Expiry;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobExpiry;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** Deletes what has been finished for longer than {@code SLUICE_RETENTION}, a chunk a commit. */
public final class Retention extends Chore {
    private static final long DONE = -1;
    private static final long LEAST_PAUSE_MS = 1000;
    private static final long LONGEST_PAUSE_MS = Duration.ofMinutes(10).toMillis();

    /** Deletes one kind of thing: a chunk after the cursor. Emits the next cursor, or {@link #DONE}. */
    private interface Stage {
        Uni<Long> delete(long before, long cursor);
    }

    private final List<Stage> stages = List.of(
            this::deleteFiles,
            this::deleteJob,
            this::eraseTasks,
            this::deleteEvents,
            this::deleteRequests,
            this::deleteGroups);
    private final long keepMs;
    private long passBegan;
    /** Those whose tasks this pass has yet to go through. Each has its own range of the index. */
    private final Deque<Tenant> tenantsLeft = new ArrayDeque<>();

    private int stage;
    private long position;

    public Retention(Store store, Scheduler loop, Duration keep) {
        super("Retention", store, loop);
        this.keepMs = keep.toMillis();
    }

    @Override
    protected Uni<Long> step() {
        if (stage == 0) {
            passBegan = loop.now();
        }
        return stages.get(stage).delete(passBegan - keepMs, position).map(this::moveTo);
    }

    /** Returns the time of the next step. */
    private long moveTo(long cursor) {
        if (cursor != DONE) {
            position = cursor;
            return AT_ONCE;
        }
        position = 0;
        stage = (stage + 1) % stages.size();
        return stage > 0 ? AT_ONCE : loop.now() + Math.max(LEAST_PAUSE_MS, Math.min(keepMs / 10, LONGEST_PAUSE_MS));
    }

    private Uni<Long> deleteFiles(long before, long cursor) {
        return store.write(tx -> FileTable.deleteOlderThan(tx, before) ? cursor : DONE);
    }

    private Uni<Long> deleteJob(long before, long after) {
        return store.query(sql -> JobExpiry.next(sql, before, after))
                .chain(job -> job == null
                        ? Uni.createFrom().item(DONE)
                        : store.write(tx -> JobExpiry.delete(tx, job, before)));
    }

    private Uni<Long> deleteEvents(long before, long cursor) {
        return store.write(tx -> Expiry.events(tx, before) ? cursor : DONE);
    }

    private Uni<Long> deleteGroups(long before, long cursor) {
        return store.query(Expiry::emptiedGroups)
                .chain(emptied -> store.write(tx -> Expiry.groups(tx, emptied) ? cursor : DONE));
    }

    private record Due(List<Long> tasks, long cursor) {}

    /** A reader does the looking, so that tasks which are spared cost the writer nothing. */
    private Uni<Long> eraseTasks(long before, long after) {
        if (tenantsLeft.isEmpty()) {
            tenantsLeft.addAll(store.controls().tenants().settings().keySet());
        }
        return eraseTasks(Scope.of(tenantsLeft.getFirst()), before, after).map(cursor -> {
            if (cursor != DONE) {
                return cursor;
            }
            tenantsLeft.removeFirst();
            return tenantsLeft.isEmpty() ? DONE : 0;
        });
    }

    private Uni<Long> eraseTasks(Scope scope, long before, long after) {
        return store.query(sql -> dueTasks(sql, scope, before, after))
                .chain(due -> due.tasks().isEmpty()
                        ? Uni.createFrom().item(due.cursor())
                        : store.write(tx -> {
                            TaskEraser.erase(
                                    tx,
                                    TaskTable.bySeqs(tx.sql(), due.tasks()).stream()
                                            .filter(task -> task.status().finished() && task.finishedAt() < before)
                                            .toList());
                            return due.cursor();
                        }));
    }

    private static Due dueTasks(Sql sql, Scope scope, long before, long after) {
        List<Task> old = TaskPages.page(sql, scope, Status.FINISHED, Order.FINISHED, after, TaskEraser.CHUNK).stream()
                .takeWhile(task -> task.finishedAt() < before)
                .toList();
        // A batch's tasks stay as long as the batch, or its result files would lack their lines. So do a job's.
        Set<String> batches = BatchTable.among(
                sql, old.stream().map(task -> task.spec().group()).distinct().toList());
        List<Task> chunk = TaskEraser.oneCommitOf(
                sql,
                old.stream()
                        .filter(task -> task.spec().type() != TaskType.JOB)
                        .filter(task -> !batches.contains(task.spec().group()))
                        .toList());
        List<Task> passed = chunk.isEmpty() ? old : chunk;
        return new Due(
                chunk.stream().map(Task::seq).toList(),
                passed.isEmpty() ? DONE : passed.get(passed.size() - 1).version());
    }

    private Uni<Long> deleteRequests(long before, long after) {
        return store.query(sql -> Expiry.withOldRequests(sql, before, after))
                .chain(tasks ->
                        tasks.isEmpty() ? Uni.createFrom().item(DONE) : store.write(tx -> Expiry.ledger(tx, tasks)));
    }
}
