package dev.sluice.store.jobs;

import dev.sluice.model.Status;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.write.Tx;
import org.jspecify.annotations.Nullable;

/** Retention takes a job whole or not at all: one that had lost only some results would pay for them again. */
public final class JobExpiry {
    private JobExpiry() {}

    /** The next job that has been neither changed nor at work since the time. Not for the writer. */
    public static @Nullable Long next(Sql sql, long before, long after) {
        return JobTable.unchangedSince(sql, before, after).stream()
                .filter(job -> expired(sql, job, before))
                .map(StoredJob::id)
                .findFirst()
                .orElse(null);
    }

    /** Deletes it if that is still so. */
    public static long delete(Tx tx, long id, long before) {
        tx.counts().write(tx.lastEvent());
        StoredJob job = JobTable.byId(tx.sql(), id);
        if (job != null && job.name() != null && expired(tx.sql(), job, before)) {
            JobTable.delete(tx, job);
        }
        return id;
    }

    private static boolean expired(Sql sql, StoredJob job, long before) {
        Order order = Order.LATEST_FINISHED;
        return job.updatedAt() < before
                && !job.clearing()
                && !JobTable.running(sql, job)
                && TaskPages.page(sql, job.scope(), Status.FINISHED, order, order.start(), 1).stream()
                        .allMatch(task -> task.finishedAt() < before);
    }
}
