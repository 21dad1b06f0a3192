package dev.sluice.store.write;

import dev.sluice.model.Budget;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.ledger.PriceTable;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.support.ApiError;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The few, rarely changing rows that every replica keeps in memory: the queues, tenants and prices, and the mass cancels and uploads
 * under way.
 *
 * @param closedGroups those in which nothing may be queued: of batches being stopped, and of jobs being changed
 * @param budgets with the balances that they had at this revision
 */
public record Controls(
        long revision,
        Map<String, QueueSettings> queues,
        List<MassCancel> massCancels,
        List<Uploads.Upload> uploads,
        Set<String> closedGroups,
        Tenants tenants,
        Map<Budget.Key, Budget> budgets,
        Map<PriceTable.Key, PriceTable.Stored> prices) {
    /** A promise to cancel the tasks of a scope that were queued by the time of an event. */
    public record MassCancel(long id, Scope scope, long throughEvent, long at) {}

    static Controls read(Sql sql, long revision, Tenants known) {
        Map<String, QueueSettings> queues = new TreeMap<>();
        QueueTable.all(sql).forEach(queue -> queues.put(queue.name(), queue));
        List<MassCancel> massCancels = sql.list(
                "SELECT id, queue, grp, through_event, at, tenant FROM sweeps ORDER BY id",
                row -> new MassCancel(
                        row.getLong(1),
                        new Scope(
                                row.getString(6) == null ? null : new Tenant(row.getString(6)),
                                row.getString(2),
                                row.getString(3)),
                        row.getLong(4),
                        row.getLong(5)));
        Set<String> closed = new HashSet<>(BatchTable.stopping(sql));
        closed.addAll(JobTable.closedGroups(sql));
        return new Controls(
                revision,
                queues,
                massCancels,
                Uploads.all(sql),
                closed,
                TenantTable.read(sql, known),
                BudgetTable.all(sql),
                PriceTable.all(sql));
    }

    public void requireQueue(String name) {
        if (!queues.containsKey(name)) {
            throw ApiError.badField("queue", "\"" + name + "\" does not exist; create it with PUT /api/queues/{name}");
        }
    }

    /** The mass cancel that has cancelled this task without having reached its row, if any. */
    public @Nullable MassCancel massCancelOf(Task task) {
        if (task.status() == Status.QUEUED) {
            for (MassCancel cancel : massCancels) {
                if (task.version() <= cancel.throughEvent()
                        && cancel.scope()
                                .covers(task.spec().queue(), task.spec().group())) {
                    return cancel;
                }
            }
        }
        return null;
    }

    /** The task as callers should see it. */
    public Task effective(Task task) {
        MassCancel cancel = massCancelOf(task);
        return cancel == null ? task : task.cancelled(cancel.at());
    }
}
