package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.estimate.Estimator;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.pipeline.structured.JsonChat;
import dev.sluice.provider.routing.Providers;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs a caller's own steps over one row. One instance serves all tasks and jobs. */
public final class StepsPipeline implements Pipeline {
    private final Providers providers;
    private final String defaultModel;
    private final PlanCache<String> plans = new PlanCache<>(PipelineInput.STEPS);
    private final JsonChat jsonChat = new JsonChat();

    /** Every task waits in the lane of some model: one that makes no request, in that of {@code defaultModel}. */
    public StepsPipeline(Providers providers, String defaultModel) {
        this.providers = providers;
        this.defaultModel = defaultModel;
    }

    @Override
    public RequestEstimate check(byte[] input, RequestShape shape) {
        var parsed = new PipelineInput(input);
        Plan plan = plans.compile(parsed.steps(), parsed.steps());
        parsed.checkAgainst(plan);
        checkModels(plan);
        return firstRequest(plan, parsed.row());
    }

    @Override
    public Collection<String> models(byte[] input) {
        String steps = new PipelineInput(input).steps();
        return plans.compile(steps, steps).models().keySet();
    }

    /** Throws a 400 if no provider serves one of the plan's models. */
    public void checkModels(Plan plan) {
        plan.models().forEach(providers::require);
        if (plan.models().isEmpty()) {
            providers.require(defaultModel, plan.steps().get(0).field());
        }
    }

    /** Throws a 400 if the tier is not offered for one of the plan's models. */
    public void checkTier(Plan plan, Tier tier) {
        plan.models().keySet().forEach(model -> providers.requireOffer(tier, null, model));
    }

    /** What the row's first request is likely to be. Any thread may call. */
    public RequestEstimate firstRequest(Plan plan, JsonNode row) {
        return plan.inRunningOrder().stream()
                .filter(step -> step.model() != null)
                .findFirst()
                .map(step -> StepCall.estimate(step, Values.of(row, Map.of())))
                .orElseGet(() -> new RequestEstimate(defaultModel, new TokenDemand(0, 0), 0));
    }

    @Override
    public Estimator estimator() {
        return new PipelineEstimator(plans);
    }

    @Override
    public Uni<Result> run(Steps steps) {
        return steps.input()
                .chain(input -> steps.compute(input.length, () -> new PipelineInput(input)))
                .chain(input -> {
                    Plan known = plans.find(input.steps());
                    return known != null
                            ? run(known, input.row(), steps, null)
                            : steps.offload(() -> plans.compile(input.steps(), input.steps()))
                                    .chain(plan -> run(plan, input.row(), steps, null));
                });
    }

    /** Gives the outputs by step name. Subscribe on the event loop, once {@link Steps#input} has claimed the task. */
    public Uni<Result> run(Plan plan, JsonNode row, Steps steps, @Nullable KeptOutputs kept) {
        return Uni.createFrom()
                .deferred(() -> new RowRun(plan, row, steps, jsonChat, kept).outputs())
                .map(Result::new);
    }
}
