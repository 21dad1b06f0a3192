package dev.sluice.job;

import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.lifecycle.BudgetSetting;
import dev.sluice.model.Names;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.pipeline.steps.Step;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The body of {@code PUT /api/jobs/{name}}, checked. What it leaves out stays as it is. */
public final class JobDefinition {
    /** Leaves room for white space around the largest steps. */
    public static final int MAX_BYTES = 2 * Plan.MAX_BYTES;

    record Steps(JsonNode source, Plan plan) {
        boolean askOnce() {
            List<Step> asking =
                    plan.steps().stream().filter(step -> step.model() != null).toList();
            return asking.size() == 1 && asking.get(0).forEach() == null;
        }
    }

    @Nullable
    Steps steps;

    @Nullable
    String queue;

    @Nullable
    BudgetSetting budget;

    private @Nullable Tier tier;
    private long standardAfter;
    private final StepsPipeline runtime;

    public JobDefinition(byte[] body, StepsPipeline runtime) {
        this.runtime = runtime;
        JsonFields.readObject(body, 0, body.length, "A job", (field, json) -> {
            if (json.currentToken() == JsonToken.VALUE_NULL && !field.equals(BudgetSetting.FIELD)) {
                return;
            }
            switch (field) {
                case "steps" -> {
                    JsonNode source = Json.subtree(json);
                    Plan plan = Plan.parse(source, field);
                    runtime.checkModels(plan);
                    steps = new Steps(source, plan);
                }
                case "tier" -> tier = Tier.named(field, JsonFields.text(json));
                case "standardAfter" -> standardAfter = JsonFields.time(json);
                case "queue" -> queue = Names.check(field, JsonFields.text(json));
                case BudgetSetting.FIELD -> budget = new BudgetSetting(json);
                default -> throw JsonFields.unknown(field, "a job");
            }
        });
    }

    /** What it makes of the tier of a job, which is null if it is new. */
    TierChoice tierOf(@Nullable StoredJob job) {
        return (job == null ? TierChoice.STANDARD : job.tier()).changed(tier, standardAfter);
    }

    /** Refuses new steps, or a new tier, that would leave the job with a model that its tier is not offered for. */
    void checkTier(Sql sql, @Nullable StoredJob job) {
        byte[] stored = steps != null || tier == null || job == null ? null : JobTable.document(sql, job.plan());
        Plan plan = steps != null ? steps.plan() : stored == null ? null : Plan.parse(Json.tree(stored), "steps");
        if (plan != null) {
            runtime.checkTier(plan, tierOf(job).tier());
        }
    }
}
