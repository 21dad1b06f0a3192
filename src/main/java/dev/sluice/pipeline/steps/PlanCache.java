package dev.sluice.pipeline.steps;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.support.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The plans that were used last: by their text, which a service sends with every row, or by a job's number for them. */
public final class PlanCache<K> {
    /** A compiled plan takes some tens of times the memory of its text. */
    private static final int MAX_CHARACTERS = 256 << 10;

    private static final int MAX_PLANS = 64;

    private record Compiled(Plan plan, int characters) {}

    private final Map<K, Compiled> plans = new LinkedHashMap<>(MAX_PLANS, 0.75f, /* accessOrder= */ true);
    private final String field;
    private int characters;

    /** {@code field} is what a complaint calls the steps. */
    public PlanCache(String field) {
        this.field = field;
    }

    public synchronized @Nullable Plan find(K key) {
        Compiled compiled = plans.get(key);
        return compiled == null ? null : compiled.plan();
    }

    public Plan compile(K key, String steps) {
        Plan plan = find(key);
        if (plan == null) {
            plan = Plan.parse(Json.tree(steps.getBytes(UTF_8)), field);
            keep(key, new Compiled(plan, steps.length()));
        }
        return plan;
    }

    private synchronized void keep(K key, Compiled compiled) {
        characters += plans.put(key, compiled) == null ? compiled.characters() : 0;
        for (var oldest = plans.values().iterator();
                plans.size() > MAX_PLANS || (plans.size() > 1 && characters > MAX_CHARACTERS); ) {
            characters -= oldest.next().characters();
            oldest.remove();
        }
    }
}
