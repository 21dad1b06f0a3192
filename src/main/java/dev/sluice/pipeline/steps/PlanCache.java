package dev.sluice.pipeline.steps;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.support.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The plans that were used last, by their text, since a service sends the same steps with every row. */
final class PlanCache {
    /** A compiled plan takes some tens of times the memory of its text. */
    private static final int MAX_CHARACTERS = 256 << 10;

    private static final int MAX_PLANS = 64;

    private final Map<String, Plan> plans = new LinkedHashMap<>(MAX_PLANS, 0.75f, /* accessOrder= */ true);
    private int characters;

    synchronized @Nullable Plan find(String steps) {
        return plans.get(steps);
    }

    Plan compile(String steps) {
        Plan plan = find(steps);
        if (plan == null) {
            plan = Plan.parse(Json.tree(steps.getBytes(UTF_8)), PipelineInput.STEPS);
            keep(steps, plan);
        }
        return plan;
    }

    private synchronized void keep(String steps, Plan plan) {
        characters += plans.put(steps, plan) == null ? steps.length() : 0;
        for (var oldest = plans.keySet().iterator();
                plans.size() > MAX_PLANS || (plans.size() > 1 && characters > MAX_CHARACTERS); ) {
            characters -= oldest.next().length();
            oldest.remove();
        }
    }
}
