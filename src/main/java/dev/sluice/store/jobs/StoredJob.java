package dev.sluice.store.jobs;

import dev.sluice.model.JobNames;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.TierChoice;
import org.jspecify.annotations.Nullable;

/** A row of {@code jobs}, whose migration explains the columns. A deleted job has no name. */
public record StoredJob(
        long id,
        @Nullable String name,
        String group,
        String queue,
        long plan,
        long content,
        long rowCount,
        long revision,
        boolean hasRun,
        boolean hasSpares,
        boolean staleTasks,
        long oldContent,
        long runLeft,
        long runAfter,
        String keyName,
        long createdAt,
        long updatedAt,
        boolean asksOnce,
        boolean hasNewRows,
        TierChoice tier) {
    public Tenant tenant() {
        return Tenant.of(group);
    }

    public String taskId(long slot) {
        return JobNames.taskId(tenant(), id, slot);
    }

    public Scope scope() {
        return new Scope(null, group);
    }

    /** Whether a run has yet to queue some of its rows. */
    public boolean starting() {
        return runLeft > 0;
    }

    /** Whether the last change has left something to clear away. Until then the job takes no other. */
    public boolean clearing() {
        return staleTasks || oldContent != 0;
    }
}
