package dev.sluice.job;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.Uni;
import java.util.Objects;

/** What the task of a job's row does: the job's steps, with the answers that the job has kept. */
public final class RowPipeline implements Pipeline {
    private final Store store;
    private final JobPlans plans;
    private final StepsPipeline runtime;

    public RowPipeline(Store store, JobPlans plans, StepsPipeline runtime) {
        this.store = store;
        this.plans = plans;
        this.runtime = runtime;
    }

    @Override
    public RequestEstimate check(byte[] input, RequestShape shape) {
        throw ApiError.badField("type", "cannot be job: POST /api/jobs/{name}/run makes those tasks");
    }

    @Override
    public Uni<Result> run(Steps steps) {
        return steps.input()
                .chain(input -> steps.compute(input.length, () -> RowInput.parse(input)))
                .chain(input -> planOf(input, steps).chain(plan -> {
                    var answers = new RowAnswers(store, steps, input.rerun());
                    return runtime.run(plan, input.row(), steps, answers).call(answers::releaseUnasked);
                }));
    }

    /** Steps are replaced only while no row is under way, so the task's own are still stored. */
    private Uni<Plan> planOf(RowInput input, Steps steps) {
        Plan known = plans.cached(input.plan());
        return known != null
                ? Uni.createFrom().item(known)
                : steps.offload(() -> Objects.requireNonNull(store.read(sql -> plans.load(sql, input.plan()))));
    }
}
