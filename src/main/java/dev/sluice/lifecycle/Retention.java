package dev.sluice.lifecycle;

import dev.sluice.cluster.Leadership;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Expiry;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import org.jboss.logging.Logger;

/** Deletes what has been finished for longer than {@code SLUICE_RETENTION}, a chunk a commit. */
public final class Retention implements Leadership.Duty {
    private static final Logger LOG = Logger.getLogger(Retention.class);
    private static final long DONE = -1;
    private static final long LEAST_PAUSE_MS = 1000;
    private static final long LONGEST_PAUSE_MS = Duration.ofMinutes(10).toMillis();

    private final Store store;
    private final Scheduler loop;
    private final long keepMs;
    private final Alarm alarm;
    private volatile boolean onDuty;

    public Retention(Store store, Scheduler loop, Duration keep) {
        this.store = store;
        this.loop = loop;
        this.keepMs = keep.toMillis();
        this.alarm = new Alarm(loop, this::pass);
    }

    @Override
    public void begin(long epoch) {
        onDuty = true;
        pass();
    }

    @Override
    public void end() {
        onDuty = false;
        alarm.cancel();
    }

    private void pass() {
        long before = loop.now() - keepMs;
        Uni<Boolean> groups =
                store.query(Expiry::emptiedGroups).chain(emptied -> store.write(tx -> Expiry.groups(tx, emptied)));
        exhaust(store.write(tx -> FileTable.deleteOlderThan(tx, before)))
                .chain(() -> walk(after -> eraseTasks(before, after)))
                .chain(() -> exhaust(store.write(tx -> Expiry.events(tx, before))))
                .chain(() -> walk(after -> deleteRequests(before, after)))
                .chain(() -> exhaust(groups))
                .emitOn(loop)
                .eventually(this::planNextPass)
                .subscribe()
                .with(done -> {}, failure -> LOG.warnf("Retention will try again: %s", failure.getMessage()));
    }

    private void planNextPass() {
        if (onDuty) {
            alarm.ringBy(loop.now() + Math.max(LEAST_PAUSE_MS, Math.min(keepMs / 10, LONGEST_PAUSE_MS)));
        }
    }

    private record Due(List<Long> tasks, long cursor) {}

    /** A reader does the looking, so that tasks which are spared cost the writer nothing. */
    private Uni<Long> eraseTasks(long before, long after) {
        return store.query(sql -> dueTasks(sql, before, after))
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

    private static Due dueTasks(Sql sql, long before, long after) {
        List<Task> old =
                TaskPages.page(sql, Scope.ALL, Status.FINISHED, Order.FINISHED, after, TaskEraser.CHUNK).stream()
                        .takeWhile(task -> task.finishedAt() < before)
                        .toList();
        // A batch's tasks stay as long as the batch, or its result files would lack their lines.
        Set<String> batches = BatchTable.among(
                sql, old.stream().map(task -> task.spec().group()).distinct().toList());
        List<Task> chunk = TaskEraser.oneCommitOf(
                sql,
                old.stream()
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

    /** Gives each chunk the cursor that the one before it emitted. */
    private Uni<Void> walk(LongFunction<Uni<Long>> chunk) {
        var cursor = new AtomicLong();
        return exhaust(Uni.createFrom()
                .deferred(() -> chunk.apply(cursor.get()))
                .invoke(cursor::set)
                .map(next -> next != DONE));
    }

    private Uni<Void> exhaust(Uni<Boolean> chunk) {
        return chunk.repeat().whilst(more -> more && onDuty).onItem().ignoreAsUni();
    }
}
