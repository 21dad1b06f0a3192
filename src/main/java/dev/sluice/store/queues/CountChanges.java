package dev.sluice.store.queues;

import static dev.sluice.store.queues.CountTable.ALL;

import dev.sluice.model.Counts;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable.Delta;
import dev.sluice.store.queues.CountTable.Group;
import dev.sluice.store.queues.CountTable.RowKey;
import dev.sluice.store.tenants.TenantTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One transaction's changes to the counts, summed so that each row is written once. */
public final class CountChanges {

    private final Sql sql;
    private final long eventBefore;
    private final long now;
    private final Map<RowKey, Counts> changes = new HashMap<>();
    /** Finished tasks that were retried or erased, and may belong to an earlier run. */
    private final List<Task> departed = new ArrayList<>();

    private boolean byTenant;

    public CountChanges(Sql sql, long eventBefore, long now, boolean byTenant) {
        this.byTenant = byTenant;
        this.sql = sql;
        this.eventBefore = eventBefore;
        this.now = now;
    }

    /** For the commit that makes the first tenant. */
    public void beginCountingByTenant(long lastEvent) {
        write(lastEvent);
        CountTable.copyTotals(sql);
        RunTable.copyRuns(sql);
        byTenant = true;
    }

    public void enter(Task task) {
        add(task, 1);
    }

    public void leave(Task task) {
        add(task, -1);
        if (task.status().finished()) {
            departed.add(task);
        }
    }

    /** Notes an event that changes no count. */
    public void touch(Task task) {
        changes.putIfAbsent(keyOf(task), Counts.NONE);
    }

    /** Counts the scope's queued tasks as cancelled, and returns how many they are. */
    public long cancelQueued(Scope scope, long lastEvent) {
        write(lastEvent);
        Map<RowKey, Long> queued = new HashMap<>();
        if (scope.group() == null) {
            for (Tenant tenant : TenantTable.in(sql, scope)) {
                CountTable.byQueue(sql, Scope.of(tenant))
                        .forEach((queue, all) -> queued.put(new RowKey(tenant.prefix(), queue), all.queued()));
            }
            queued.keySet().removeIf(key -> !scope.covers(key.queue(), key.group()));
        }
        for (Group group : CountTable.groups(sql, scope)) {
            long tasks = group.counts().queued();
            queued.put(new RowKey(group.group(), group.queue()), tasks);
            // The tasks with no group are the queue's minus those of its groups.
            queued.computeIfPresent(
                    new RowKey(Tenant.of(group.group()).prefix(), group.queue()), (key, left) -> left - tasks);
        }
        queued.values().removeIf(tasks -> tasks == 0);
        queued.forEach((key, tasks) -> changes.merge(
                key, Counts.NONE.plus(Status.QUEUED, -tasks).plus(Status.CANCELLED, tasks), Counts::plus));
        return queued.values().stream().mapToLong(Long::longValue).sum();
    }

    private static RowKey keyOf(Task task) {
        return new RowKey(task.spec().group(), task.spec().queue());
    }

    private void add(Task task, long tasks) {
        RowKey key = keyOf(task);
        changes.put(key, changes.getOrDefault(key, Counts.NONE).plus(task, tasks));
    }

    /** Writes the changes so far. */
    public void write(long lastEvent) {
        List<Delta> deltas = new ArrayList<>();
        Map<String, Counts> byQueue = new HashMap<>();
        changes.forEach((key, counts) -> {
            byQueue.merge(key.queue(), counts, Counts::plus);
            byQueue.merge(ALL, counts, Counts::plus);
            if (byTenant) {
                String tag = Tenant.of(key.group()).tag();
                byQueue.merge(tag + key.queue(), counts, Counts::plus);
                byQueue.merge(tag + ALL, counts, Counts::plus);
            }
            if (!Tenant.shown(key.group()).isEmpty()) {
                deltas.add(new Delta(key, counts, eventBefore + 1, lastEvent));
            }
        });
        byQueue.forEach(
                (queue, counts) -> deltas.add(new Delta(new RowKey(ALL, queue), counts, eventBefore + 1, lastEvent)));

        Set<String> idleBeforeOrAfter = new HashSet<>();
        for (Delta delta : CountTable.add(sql, deltas)) {
            if (delta.key().group().equals(ALL)) {
                idleBeforeOrAfter.add(delta.key().queue());
            }
        }
        if (departed.isEmpty()) {
            byQueue.keySet().retainAll(idleBeforeOrAfter);
        }
        RunTable.follow(sql, byQueue, departed, eventBefore, now);
        changes.clear();
        departed.clear();
    }
}
