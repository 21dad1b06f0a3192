package dev.sluice.job;

import dev.sluice.intake.Intake;
import dev.sluice.intake.dryrun.DryRuns;
import dev.sluice.job.JobDryRun.RunEstimate;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Status;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.pipeline.steps.ExactJson;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.jobs.JobRows.Entry;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.remote.ParkedTasks;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Controls;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts a run: one write promises it, and the rows that lack a result are then queued a chunk a commit. The place
 * reached is stored with each chunk, so any replica can go on from there.
 */
public final class RunStarter {
    /** The tasks for some rows, and how far the run has come with them. It holds only for that revision of the job. */
    private record Chunk(StoredJob job, List<Submission> tasks, long through, long left) {}

    private final Store store;
    private final JobPlans plans;
    private final JobChanges changes;
    private final StepsPipeline runtime;

    public RunStarter(Store store, JobPlans plans, JobChanges changes, StepsPipeline runtime) {
        this.store = store;
        this.plans = plans;
        this.changes = changes;
        this.runtime = runtime;
    }

    /** Emits the job's number once the first {@code limit} rows each have a result or are under way. */
    public Uni<Long> start(String name, long limit, String keyName) {
        return changes.settle(name)
                .chain(() -> store.query(sql -> requireRunnable(sql, name)))
                .chain(checked -> store.write(tx -> {
                    StoredJob job = JobTable.require(tx.sql(), name);
                    if (job.plan() != checked.plan() || job.content() != checked.content() || job.clearing()) {
                        throw JobTable.changedMeanwhile();
                    }
                    tx.controls().tenants().require(job.tenant());
                    JobTable.beginRun(tx, job, limit, keyName);
                    return job.id();
                }))
                .call(id -> Chunks.untilDone(advance(id)));
    }

    /** What {@link #start} would do. */
    public Uni<RunEstimate> rehearse(String name, long limit, DryRuns dryRuns) {
        return changes.settle(name)
                .chain(() -> dryRuns.inTurn(() -> store.read(sql -> {
                            StoredJob job = requireRunnable(sql, name);
                            if (job.clearing()) {
                                throw JobTable.changedMeanwhile();
                            }
                            Plan plan = Objects.requireNonNull(plans.load(sql, job.plan()));
                            return new JobDryRun(sql, store.controls(), job, plan, dryRuns).cover(limit);
                        })
                        .conclude(dryRuns)));
    }

    private StoredJob requireRunnable(Sql sql, String name) {
        StoredJob job = JobTable.require(sql, name);
        Plan plan = plans.load(sql, job.plan());
        if (plan == null) {
            throw new ApiError(409, "The job has no steps yet; send them to PUT /api/jobs/{name}.");
        }
        if (job.content() == 0) {
            throw new ApiError(409, "The job has no rows yet; send a table to PUT /api/jobs/{name}/rows.");
        }
        TableColumns.of(sql, job).requireFor(plan);
        runtime.checkModels(plan);
        runtime.checkTier(plan, job.tier().tier());
        TenantSettings granted = store.controls().tenants().require(job.tenant());
        granted.requireQueue(job.queue());
        plan.models().keySet().forEach(granted::requireModel);
        return job;
    }

    /** Queues the next chunk. Emits whether to call it again. */
    Uni<Boolean> advance(long id) {
        return Uni.createFrom()
                .deferred(() -> {
                    Controls controls = store.controls();
                    return store.query(sql -> prepare(sql, controls, id));
                })
                .chain(chunk -> chunk == null ? Uni.createFrom().item(false) : store.write(tx -> queue(tx, chunk)));
    }

    private @Nullable Chunk prepare(Sql sql, Controls controls, long id) {
        StoredJob job = JobTable.byId(sql, id);
        if (job == null || !job.starting()) {
            return null;
        }
        List<Entry> page = JobRows.after(sql, job.content(), job.runAfter());
        List<Entry> rows = page.subList(0, (int) Math.min(page.size(), job.runLeft()));
        if (rows.isEmpty()) {
            return new Chunk(job, List.of(), job.runAfter(), 0);
        }
        Map<String, Task> known = TaskTable.byIds(
                sql, rows.stream().map(row -> job.taskId(row.slot())).toList());
        List<Entry> due = due(job, rows, known, controls);
        Map<Long, byte[]> cells = JobRows.cells(sql, job.content(), due);
        Plan plan = Objects.requireNonNull(plans.load(sql, job.plan()));
        var read = new CellsRead(plan);
        List<Submission> tasks = new ArrayList<>(due.size());
        for (Entry row : due) {
            String taskId = job.taskId(row.slot());
            byte[] values = read.of(Objects.requireNonNull(cells.get(row.slot())));
            byte[] input = RowInput.write(job.plan(), job.hasSpares() || known.containsKey(taskId), values);
            tasks.add(new Submission(
                    specOf(job, taskId, input),
                    firstRequest(plan, values).on(job.tier().tier()),
                    input,
                    null,
                    job.scope(),
                    0));
        }
        return new Chunk(job, tasks, rows.get(rows.size() - 1).place(), job.runLeft() - rows.size());
    }

    /** Those of the rows that a run queues, given their tasks by id. */
    static List<Entry> due(StoredJob job, List<Entry> rows, Map<String, Task> known, Controls controls) {
        return rows.stream()
                .filter(row -> {
                    Task task = known.get(job.taskId(row.slot()));
                    return task == null || lacksResult(controls.effective(task));
                })
                .toList();
    }

    /** A row that cannot be read is queued all the same, to fail alone and say why. */
    private RequestEstimate firstRequest(Plan plan, byte[] cells) {
        try {
            return runtime.firstRequest(plan, ExactJson.row(cells));
        } catch (ApiError unreadable) {
            return runtime.firstRequest(plan, Json.MAPPER.createObjectNode());
        }
    }

    private static boolean lacksResult(Task task) {
        return task.status() == Status.FAILED || task.status() == Status.CANCELLED;
    }

    private static TaskSpec specOf(StoredJob job, String id, byte[] input) {
        return new TaskSpec(
                id,
                TaskType.JOB,
                Tenant.shown(Objects.requireNonNull(job.name())),
                job.queue(),
                job.group(),
                0,
                TaskSpec.DEFAULT_MAX_RETRIES,
                TaskSpec.defaultTimeoutMs(job.tier().tier()),
                0,
                0,
                null,
                job.keyName(),
                input.length,
                null,
                job.tier());
    }

    /** A failed or cancelled task is replaced and not retried, since the job may have another queue or key by now. */
    private static boolean queue(Tx tx, Chunk chunk) {
        StoredJob job = JobTable.byId(tx.sql(), chunk.job().id());
        if (job == null || job.revision() != chunk.job().revision()) {
            return job != null;
        }
        Map<String, Task> known = TaskTable.current(
                tx, chunk.tasks().stream().map(task -> task.spec().id()).toList());
        List<Task> replaced =
                known.values().stream().filter(RunStarter::lacksResult).toList();
        Consumer<List<Task>> inheritLines = ParkedTasks.bequeath(tx, replaced);
        TaskEraser.eraseKeepingRows(tx, replaced);
        List<Task> added = Intake.add(
                tx,
                chunk.tasks().stream()
                        .filter(task -> {
                            Task earlier = known.get(task.spec().id());
                            return earlier == null || lacksResult(earlier);
                        })
                        .toList());
        inheritLines.accept(added);
        JobTable.advanceRun(tx, job, chunk.through(), chunk.left());
        return chunk.left() > 0;
    }
}
