package dev.sluice.store.tenants;

import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.EventTable;
import dev.sluice.store.jobs.JobCleanup;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.ledger.OriginTable;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Deletes a tenant: one write closes it, and its data then goes a chunk a commit. */
public final class TenantEraser {
    /** What {@link #advance} returns when nothing is left. */
    public static final long DONE = -1;

    private static final int FILES = 20;

    /** Each deletes some of the rows whose names lie between two bounds. */
    private static final List<String> NAMED_ROWS = Stream.of(
                    "batches id",
                    "daily_usage key_name",
                    "usage_by_group grp",
                    "usage_in_all key_name",
                    "counts grp",
                    "runs queue",
                    "usage_before_runs queue",
                    "assumed_costs grp",
                    "reservations grp")
            .map(place ->
                    "DELETE FROM %1$s WHERE %2$s IN (SELECT %2$s FROM %1$s WHERE %2$s >= ? AND %2$s < ? LIMIT 500)"
                            .formatted((Object[]) place.split(" ", 2)))
            .toList();

    private TenantEraser() {}

    public static void begin(Tx tx, Tenant tenant) {
        tx.counts().write(tx.lastEvent());
        String work = unfinishedWork(tx.sql(), tenant);
        if (work != null) {
            throw new ApiError(409, "The tenant has " + work + ". Wait for that, or cancel it first.");
        }
        TenantTable.markDeleted(tx, tenant);
    }

    private static @Nullable String unfinishedWork(Sql sql, Tenant tenant) {
        long active = CountTable.stored(sql, Scope.of(tenant)).active();
        if (active > 0) {
            return "unfinished tasks (" + active + ")";
        } else if (any(sql, "SELECT 1 FROM batches WHERE finished_at = 0 AND id >= ? AND id < ? LIMIT 1", tenant)) {
            return "a batch that has not ended";
        } else if (any(sql, "SELECT 1 FROM remote_lines WHERE batch >= 0 AND grp >= ? AND grp < ? LIMIT 1", tenant)) {
            return "requests in a provider's batch that has not ended";
        } else if (any(sql, "SELECT 1 FROM staged WHERE id >= ? AND id < ? LIMIT 1", tenant)) {
            return "a bulk request that is still arriving";
        }
        return unsettledJobs(sql, tenant).anyMatch(StoredJob::starting) ? "a job that is starting" : null;
    }

    private static boolean any(Sql sql, String query, Tenant tenant) {
        return sql.number(query, tenant.prefix(), tenant.end()) > 0;
    }

    private static Stream<StoredJob> unsettledJobs(Sql sql, Tenant tenant) {
        return JobTable.unsettled(sql).stream().filter(job -> job.tenant().equals(tenant));
    }

    /** Erases a chunk. The cursor begins at 0, and is the last event that has been gone through. */
    public static long advance(Tx tx, Tenant tenant, long cursor) {
        TenantSettings settings = tx.controls().tenants().settings().get(tenant);
        if (settings == null || !settings.deleted()) {
            return DONE;
        }
        tx.erasedText();
        if (cursor == 0 && (eraseJob(tx, tenant) || eraseTasks(tx, tenant) || eraseFiles(tx, tenant))) {
            return cursor;
        }
        long next = EventTable.erase(tx.sql(), tenant, cursor);
        if (next != cursor || eraseRows(tx.sql(), tenant)) {
            return next;
        }
        tx.sql().run("DELETE FROM counts WHERE grp = '' AND queue >= ? AND queue < ?", tenant.prefix(), tenant.end());

        BudgetTable.removeAllOf(tx, tenant);
        TenantTable.forget(tx, tenant);
        return DONE;
    }

    private static boolean eraseJob(Tx tx, Tenant tenant) {
        StoredJob deleted = unsettledJobs(tx.sql(), tenant)
                .filter(job -> job.name() == null || job.clearing())
                .findFirst()
                .orElse(null);
        if (deleted != null) {
            return JobCleanup.advance(tx, deleted.id());
        }
        List<StoredJob> next = JobTable.page(tx.sql(), tenant.prefix(), 1);
        next.forEach(job -> JobTable.delete(tx, job));
        return !next.isEmpty();
    }

    private static boolean eraseTasks(Tx tx, Tenant tenant) {
        List<String> ids =
                TaskPages.page(tx.sql(), Scope.of(tenant), Status.ALL, Order.ARRIVAL, 0, TaskEraser.CHUNK).stream()
                        .map(task -> task.spec().id())
                        .toList();
        TaskEraser.erase(
                tx,
                TaskEraser.oneCommitOf(
                        tx.sql(), List.copyOf(TaskTable.current(tx, ids).values())));
        return !ids.isEmpty();
    }

    private static boolean eraseFiles(Tx tx, Tenant tenant) {
        List<FileTable.StoredFile> files = FileTable.page(tx.sql(), tenant, null, true, 0, FILES);
        files.forEach(file -> FileTable.drop(tx, file));
        List<Long> contents = Uploads.deletedFiles(tx);
        contents.stream().limit(1).forEach(content -> Uploads.advance(tx, content));
        return !contents.isEmpty();
    }

    private static boolean eraseRows(Sql sql, Tenant tenant) {
        return NAMED_ROWS.stream().anyMatch(statement -> sql.update(statement, tenant.prefix(), tenant.end()) > 0)
                || OriginTable.deleteChunk(sql, tenant);
    }
}
