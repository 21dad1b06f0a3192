package dev.sluice.store.jobs;

import dev.sluice.model.Counts;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobRows.Entry;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Tx;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Clears away what a job's change or deletion has left, a chunk a commit. Any replica may do any chunk. */
public final class JobCleanup {
    private JobCleanup() {}

    /** Returns whether to call it again. */
    public static boolean advance(Tx tx, long id) {
        StoredJob job = JobTable.byId(tx.sql(), id);
        if (job == null) {
            return false;
        }
        if (job.staleTasks()) {
            eraseStaleTasks(tx, job);
        } else if (job.oldContent() != 0) {
            deleteOldRows(tx, job);
        } else if (job.name() != null) {
            return dropSpares(tx, job);
        } else if (!JobAnswers.deleteSpares(tx, id)) {
            tx.sql().run("DELETE FROM jobs WHERE id = ?", id);
        }
        return true;
    }

    /** Whether {@link #advance} has anything to do. */
    public static boolean due(Sql sql, StoredJob job) {
        return job.clearing() || job.name() == null || sparesAreUnwanted(sql, job);
    }

    /** What a row will ask is known only once it has run to its end, or has failed at its only request. */
    private static boolean sparesAreUnwanted(Sql sql, StoredJob job) {
        if (!job.hasSpares()) {
            return false;
        }
        Counts tasks = JobTable.tasks(sql, job);
        return tasks.completed() + (job.asksOnce() ? tasks.failed() : 0) == job.rowCount();
    }

    private static boolean dropSpares(Tx tx, StoredJob job) {
        tx.counts().write(tx.lastEvent());
        if (!sparesAreUnwanted(tx.sql(), job)) {
            return false;
        }
        if (!JobAnswers.deleteSpares(tx, job.id())) {
            tx.sql().run("UPDATE jobs SET has_spares = 0 WHERE id = ?", job.id());
        }
        return true;
    }

    private static void eraseStaleTasks(Tx tx, StoredJob job) {
        List<String> ids =
                TaskPages.page(tx.sql(), job.scope(), Status.ALL, Order.ARRIVAL, 0, TaskEraser.CHUNK).stream()
                        .map(task -> task.spec().id())
                        .toList();
        if (ids.isEmpty()) {
            done(tx, job, "stale_tasks");
        } else {
            TaskEraser.eraseKeepingRows(tx, TaskEraser.oneCommitOf(tx.sql(), tasksOf(tx, ids)));
        }
    }

    /** A row whose slot the new table lacks loses its task. Its answers become spares if it may only have been edited. */
    private static void deleteOldRows(Tx tx, StoredJob job) {
        Sql sql = tx.sql();
        List<Entry> rows = JobRows.after(sql, job.oldContent(), 0);
        if (rows.isEmpty()) {
            done(tx, job, "old_content");
            return;
        }
        tx.erasedText();
        List<Long> slots = rows.stream().map(Entry::slot).collect(Collectors.toCollection(ArrayList::new));
        if (job.name() == null) {
            JobAnswers.delete(sql, slots);
        } else if (job.hasRun()) {
            Set<Long> passedOn = JobRows.slotsIn(sql, job.content(), slots);
            slots.removeAll(passedOn);
            List<Task> tasks = tasksOf(tx, slots.stream().map(job::taskId).toList());
            List<Task> erased = TaskEraser.oneCommitOf(sql, tasks);
            TaskEraser.eraseKeepingRows(tx, erased);
            if (erased.size() < tasks.size()) {
                return;
            }
            if (job.hasNewRows()) {
                JobAnswers.makeSpare(sql, slots);
            } else {
                JobAnswers.delete(sql, slots);
            }
        }
        JobRows.deleteFirst(sql, job.oldContent(), rows);
    }

    private static List<Task> tasksOf(Tx tx, List<String> ids) {
        return List.copyOf(TaskTable.current(tx, ids).values());
    }

    private static void done(Tx tx, StoredJob job, String column) {
        tx.sql().run("UPDATE jobs SET " + column + " = 0 WHERE id = ?", job.id());
        tx.controlsChanged();
    }
}
