package dev.sluice.job;

import dev.sluice.lifecycle.BudgetSetting;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.JobNames;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.model.TierChoice;
import dev.sluice.store.Store;
import dev.sluice.store.jobs.JobCleanup;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.util.Arrays;

/** Changes a job's steps, and deletes jobs. Each is one write, and answers once what it made obsolete is erased. */
public final class JobChanges {
    private final Store store;

    public JobChanges(Store store) {
        this.store = store;
    }

    public Uni<Void> define(String name, JobDefinition definition) {
        JobDefinition.Steps steps = definition.steps;
        return settle(name)
                .chain(() -> store.query(sql -> {
                    StoredJob job = JobTable.named(sql, name);
                    definition.checkTier(sql, job);
                    if (steps != null && job != null && job.content() != 0) {
                        TableColumns.of(sql, job).requireFor(steps.plan());
                    }
                    return steps == null ? new byte[0] : Json.bytes(steps.source());
                }))
                .chain(source -> store.write(tx -> apply(tx, name, definition, source)))
                .chain(this::erased);
    }

    /** The same definition again is no change, so it passes during a run too. */
    private static long apply(Tx tx, String name, JobDefinition definition, byte[] source) {
        JobDefinition.Steps steps = definition.steps;
        String queue = definition.queue;
        TenantSettings granted = tx.controls().tenants().require(Tenant.of(name));
        if (queue != null) {
            granted.requireQueue(queue);
            tx.controls().requireQueue(queue);
        }
        if (steps != null) {
            steps.plan().models().keySet().forEach(granted::requireModel);
        }
        StoredJob job = JobTable.named(tx.sql(), name);
        if (job == null && steps == null) {
            throw ApiError.badField("steps", "is required");
        }
        BudgetSetting budget = definition.budget;
        if (budget != null) {
            budget.requireRoom(tx, BudgetScope.ofGroup(job == null ? JobNames.group(name, 0) : job.group()));
        }
        TierChoice tier = definition.tierOf(job);
        job = job == null ? JobTable.create(tx, name) : job;
        if (steps != null && !Arrays.equals(source, JobTable.document(tx.sql(), job.plan()))) {
            JobTable.requireIdle(tx, job);
            JobTable.setSteps(tx, job, source, steps.askOnce());
        } else if ((queue != null && !queue.equals(job.queue())) || !tier.equals(job.tier())) {
            JobTable.requireIdle(tx, job);
        }
        if (queue != null && !queue.equals(job.queue())) {
            JobTable.setQueue(tx, job, queue);
        }
        if (!tier.equals(job.tier())) {
            JobTable.setTier(tx, job, tier);
        }
        if (budget != null) {
            budget.apply(tx, BudgetScope.ofGroup(job.group()));
        }
        return job.id();
    }

    public Uni<Void> delete(String name) {
        return settle(name)
                .chain(() -> store.write(tx -> {
                    StoredJob job = JobTable.require(tx.sql(), name);
                    JobTable.requireIdle(tx, job);
                    JobTable.delete(tx, job);
                    return job.id();
                }))
                .chain(this::erased);
    }

    /** Emits when the job, if there is one, has nothing left to clear away. */
    Uni<Void> settle(String name) {
        return store.query(sql -> {
                    StoredJob job = JobTable.named(sql, name);
                    return job != null && JobCleanup.due(sql, job) ? job.id() : null;
                })
                .onItem()
                .ifNotNull()
                .transformToUni(this::erased);
    }

    /** Emits when what the last change made obsolete has left the store, and its files. */
    public Uni<Void> erased(long job) {
        return Chunks.untilDone(store.write(tx -> JobCleanup.advance(tx, job))).chain(store::scrubbed);
    }
}
