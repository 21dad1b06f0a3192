package dev.sluice.pipeline.estimate;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Submission;
import dev.sluice.request.budget.Quote;

/** Says what tasks of one type would ask of providers, without asking. It serves one dry run, on one thread. */
public interface Estimator {
    /** Returns whether the finished task had anything to teach. */
    boolean learn(TrialTask trial);

    void estimate(Submission task, Tally tally);

    /** For tasks that are one request each, to one model. */
    static Estimator ofOneRequest() {
        var habits = new RequestHabits();
        return new Estimator() {
            @Override
            public boolean learn(TrialTask trial) {
                habits.learn(trial.task().next().demand().promptTokens(), 1, trial.requests());
                return true;
            }

            @Override
            public void estimate(Submission task, Tally tally) {
                RequestEstimate request = task.first();
                tally.likely(request, 1, request.demand().promptTokens(), habits);
                tally.atMost(request, 1, (double) Quote.mostInput(request));
            }
        };
    }
}
