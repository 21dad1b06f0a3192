package dev.sluice.intake.dryrun;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sluice.intake.TaskLoader;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.pipeline.estimate.Estimator;
import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.TrialTask;
import dev.sluice.store.Store;
import dev.sluice.store.StoreReader;
import dev.sluice.store.db.Sql;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** What a bulk request would do. The file is checked as for a real one, and priced as it streams by. It blocks. */
public final class BulkDryRun {
    /** Fewer of the file's own tasks than this are likely to be a part of a trial, which its group has whole. */
    private static final int ENOUGH = 10;

    /** A queue holds all sorts of work, of which only the latest is likely to be the trial. */
    private static final int LATEST_IN_QUEUE = 20;

    @RegisterForReflection
    public record BulkEstimate(
            @Schema(description = "Those that would run.") long tasks,

            @Schema(description = "Tasks that were stored before, and cost nothing more.")
            long duplicates,

            @JsonUnwrapped Estimate estimate) {}

    /** Tasks that can learn from each other. One with steps changes its model as it goes. */
    private record Kind(TaskType type, String model) {
        static Kind of(TaskSpec spec, RequestEstimate request) {
            return new Kind(spec.type(), spec.type().hasSteps() ? "" : request.model());
        }
    }

    private final StoreReader store;
    private final Pipelines pipelines;
    private final Tally tally;
    private final Map<Kind, Estimator> estimators = new HashMap<>();

    /** The last of the file's own tasks that were found completed. */
    private List<Task> ownCompleted = List.of();

    private int trialRows;

    private BulkDryRun(StoreReader store, Pipelines pipelines, Tally tally) {
        this.store = store;
        this.pipelines = pipelines;
        this.tally = tally;
    }

    public static BulkEstimate of(
            Store store,
            Pipelines pipelines,
            DryRuns dryRuns,
            InputStream file,
            TaskLoader.Parser parser,
            boolean replace)
            throws IOException {
        var run = new BulkDryRun(store, pipelines, dryRuns.begin(model -> Tally.GUESSED_OUTPUT));
        TaskLoader.Loaded loaded = TaskLoader.rehearse(store, file, parser, replace, run::add);
        return new BulkEstimate(loaded.accepted(), loaded.duplicates(), dryRuns.conclude(run.tally, run.trialRows));
    }

    private void add(List<Submission> fresh, List<Task> repeated) {
        List<Task> completed = repeated.stream()
                .filter(task -> task.status() == Status.COMPLETED)
                .toList();
        ownCompleted = completed.size() < ENOUGH ? ownCompleted : completed;
        for (Submission task : fresh) {
            TaskSpec spec = task.spec();
            Estimator estimator = estimators.computeIfAbsent(Kind.of(spec, task.first()), kind -> trained(kind, spec));
            tally.task(spec.queue(), spec.tier(), 1, () -> estimator.estimate(task, tally));
        }
    }

    private Estimator trained(Kind kind, TaskSpec first) {
        Estimator estimator = pipelines.of(kind.type()).estimator();
        trialRows += store.read(sql -> TrialTask.teach(sql, trialOf(sql, kind, first), estimator::learn));
        return estimator;
    }

    private List<Task> trialOf(Sql sql, Kind kind, TaskSpec first) {
        List<Task> trial = ofKind(kind, ownCompleted);
        if (trial.size() < ENOUGH && Tenant.shownGroup(first.group()) != null) {
            trial = ofKind(kind, TrialTask.latestIn(sql, new Scope(null, first.group())));
        }
        return trial.isEmpty()
                ? ofKind(kind, TrialTask.latestIn(sql, new Scope(first.tenant(), first.queue(), null))).stream()
                        .limit(LATEST_IN_QUEUE)
                        .toList()
                : trial;
    }

    private static List<Task> ofKind(Kind kind, List<Task> tasks) {
        return tasks.stream()
                .filter(task -> Kind.of(task.spec(), task.next()).equals(kind))
                .toList();
    }
}
