package dev.sluice.pipeline.steps;

import dev.sluice.model.Submission;
import dev.sluice.pipeline.estimate.Estimator;
import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.TrialTask;
import java.util.HashMap;
import java.util.Map;

/** Estimates {@code pipeline} tasks, each of which brings its own steps. */
final class PipelineEstimator implements Estimator {
    /** A compiled plan is large, and a file seldom has more than one. */
    private static final int MOST_PLANS = 8;

    private final PlanCache<String> plans;
    private final Map<String, PlanEstimator> tried = new HashMap<>();

    PipelineEstimator(PlanCache<String> plans) {
        this.plans = plans;
    }

    @Override
    public boolean learn(TrialTask trial) {
        var input = new PipelineInput(trial.input());
        if (tried.size() == MOST_PLANS && !tried.containsKey(input.steps())) {
            return false;
        }
        tried.computeIfAbsent(input.steps(), this::untried).learn(input.row(), trial);
        return true;
    }

    @Override
    public void estimate(Submission task, Tally tally) {
        var input = new PipelineInput(task.input());
        PlanEstimator known = tried.get(input.steps());
        (known == null ? untried(input.steps()) : known).estimate(input.row(), null, tally);
    }

    private PlanEstimator untried(String steps) {
        return new PlanEstimator(plans.compile(steps, steps));
    }
}
