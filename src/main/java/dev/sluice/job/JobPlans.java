package dev.sluice.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.pipeline.steps.Plan;
import dev.sluice.pipeline.steps.PlanCache;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobTable;
import org.jspecify.annotations.Nullable;

/** Jobs' steps, compiled. A plan's number never stands for other steps. Any thread may ask. */
public final class JobPlans {
    private final PlanCache<Long> recent = new PlanCache<>("steps");

    @Nullable
    Plan cached(long number) {
        return recent.find(number);
    }

    /** Null if the job has no steps, or has others by now. */
    @Nullable
    Plan load(Sql sql, long number) {
        Plan known = cached(number);
        byte[] steps = known == null ? JobTable.document(sql, number) : null;
        return steps == null ? known : recent.compile(number, new String(steps, UTF_8));
    }
}
