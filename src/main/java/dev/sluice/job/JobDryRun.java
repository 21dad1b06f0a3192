package dev.sluice.job;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.intake.dryrun.DryRuns;
import dev.sluice.intake.dryrun.Estimate;
import dev.sluice.job.RowSample.Weighted;
import dev.sluice.model.Counts;
import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.TrialTask;
import dev.sluice.pipeline.steps.ExactJson;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.pipeline.steps.PlanEstimator;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobAnswers;
import dev.sluice.store.jobs.JobAnswers.RowRequest;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.jobs.JobRows.Entry;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** What a job's run would do, from one moment of the store. Every row is counted, and a sample of them is priced. */
public final class JobDryRun {
    private static final long PAGE_BYTES = 1 << 20;
    private static final int PAGE_ROWS = 1000;

    @RegisterForReflection
    public record RunEstimate(
            @Schema(description = "Those that would run, since they lack a current result.")
            long rows,

            @Schema(description = "Of those, the ones that kept answers do not cover. Estimated past 10,000 rows.")
            long rowsToAsk,

            @JsonUnwrapped Estimate estimate) {}

    private final Sql sql;
    private final Controls controls;
    private final StoredJob job;
    private final CellsRead read;
    private final PlanEstimator estimator;
    private final Tally tally;
    private final RowSample due = new RowSample();
    private final boolean anySpare;

    /** By request. A spare answer serves one row. */
    private final Map<String, Integer> sparesTaken = new HashMap<>();

    private int trialRows;

    JobDryRun(Sql sql, Controls controls, StoredJob job, Plan plan, DryRuns dryRuns) {
        this.sql = sql;
        this.controls = controls;
        this.job = job;
        this.read = new CellsRead(plan);
        this.estimator = new PlanEstimator(plan);
        this.anySpare = JobAnswers.anySpare(sql, job.id());
        Map<String, Double> earlier = outputByModel(sql, job);
        this.tally = dryRuns.begin(model -> earlier.getOrDefault(model, Tally.GUESSED_OUTPUT));
    }

    /** Until changed steps have had a trial, their answers are taken to be as long as the job's earlier ones. */
    private static Map<String, Double> outputByModel(Sql sql, StoredJob job) {
        return UsageTable.totals(sql, Set.of(Dimension.MODEL), job.scope(), LocalDate.EPOCH, LocalDate.MAX).stream()
                .filter(total -> total.usage().outputTokens() > 0)
                .collect(Collectors.toMap(
                        total -> total.labels().get(Dimension.MODEL),
                        total -> (double) total.usage().outputTokens() / (double) total.requests()));
    }

    JobDryRun cover(long limit) {
        findDue(limit);
        trialRows = TrialTask.teach(sql, TrialTask.latestIn(sql, job.scope()), trial -> {
            estimator.learn(RowInput.parse(trial.input()).row(), trial);
            return true;
        });
        List<Weighted> rows = due.rows();
        for (int done = 0; done < rows.size(); ) {
            List<Weighted> page = Chunks.within(
                    PAGE_BYTES,
                    rows.subList(done, Math.min(rows.size(), done + PAGE_ROWS)),
                    each -> each.row().bytes());
            estimate(page);
            done += page.size();
        }
        return this;
    }

    /** Needs the store no more. */
    RunEstimate conclude(DryRuns dryRuns) {
        return new RunEstimate(due.offered(), Math.round(tally.tasksAsking()), dryRuns.conclude(tally, trialRows));
    }

    /** The counts tell when the rows that are left are all due or all done, and need not be looked up. */
    private void findDue(long limit) {
        Counts tasks = JobTable.tasks(sql, job);
        long doneLeft = tasks.completed() + tasks.active();
        long dueInAll = job.rowCount() - doneLeft;
        for (long place = 0, left = limit; left > 0 && due.offered() < dueInAll; ) {
            List<Entry> page = JobRows.after(sql, job.content(), place);
            if (page.isEmpty()) {
                return;
            }
            List<Entry> rows = page.subList(0, (int) Math.min(page.size(), left));
            List<Entry> lacking = doneLeft == 0 ? rows : lackingResults(rows);
            lacking.forEach(due::offer);
            doneLeft -= rows.size() - lacking.size();
            left -= rows.size();
            place = rows.get(rows.size() - 1).place();
        }
    }

    private List<Entry> lackingResults(List<Entry> rows) {
        Set<String> completed = JobRows.completed(sql, idsOf(rows));
        List<Entry> others = rows.stream()
                .filter(row -> !completed.contains(job.taskId(row.slot())))
                .toList();
        return RunStarter.due(job, others, TaskTable.byIds(sql, idsOf(others)), controls);
    }

    private List<String> idsOf(List<Entry> rows) {
        return rows.stream().map(row -> job.taskId(row.slot())).toList();
    }

    private void estimate(List<Weighted> page) {
        List<Entry> rows = page.stream().map(Weighted::row).toList();
        Map<Long, byte[]> cells = JobRows.cells(sql, job.content(), rows);
        Set<Long> holders =
                JobAnswers.holders(sql, rows.stream().map(Entry::slot).toList());
        for (Weighted each : page) {
            long slot = each.row().slot();
            boolean holds = holders.contains(slot);
            tally.task(job.queue(), job.tier(), each.weight(), () -> {
                JsonNode row = readable(Objects.requireNonNull(cells.get(slot)));
                if (row != null) {
                    estimator.estimate(
                            row,
                            holds || anySpare ? request -> kept(new RowRequest(job.id(), slot, request), holds) : null,
                            tally);
                }
            });
        }
    }

    /** Null for a row that would fail before its first request. */
    private @Nullable JsonNode readable(byte[] cells) {
        try {
            return ExactJson.row(read.of(cells));
        } catch (ApiError unreadable) {
            return null;
        }
    }

    private byte @Nullable [] kept(RowRequest key, boolean rowHoldsAny) {
        byte[] answer = rowHoldsAny ? JobAnswers.held(sql, key) : null;
        if (answer == null && anySpare) {
            answer = JobAnswers.spare(sql, key, sparesTaken.getOrDefault(key.request(), 0));
            if (answer != null) {
                sparesTaken.merge(key.request(), 1, Integer::sum);
            }
        }
        return answer;
    }
}
