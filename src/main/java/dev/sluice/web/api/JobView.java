package dev.sluice.web.api;

import dev.sluice.job.TableColumns;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Counts;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.UsageView;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.support.json.RawJson;
import dev.sluice.support.json.Views;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A job as callers see it. */
@RegisterForReflection
public record JobView(
        String name,
        String queue,
        Tier tier,
        @Nullable Instant standardAfter,

        @Schema(description = "The group of its rows' tasks, under which it is watched and cancelled.")
        String group,

        @Schema(ref = "JobSteps", description = "As they were sent, or null until then.") @Nullable
        RawJson steps,

        @Schema(description = "Those of its table, in order.")
        List<String> columns,

        @Schema(description = "While it is, a change gets a 409.")
        boolean running,

        RowCounts counts,

        @Schema(description = "All that its runs have used.")
        UsageView usage,

        @Nullable BudgetView budget,
        Instant createdAt) {

    record RowCounts(
            long total,

            @Schema(description = "Rows that have no current result and are not under way.")
            long pending,

            long queued,
            long processing,
            long completed,
            long failed,
            long cancelled,
            @Schema(description = "Queued and processing.") long active) {}

    static JobView of(Sql sql, StoredJob job, long now) {
        Counts tasks = JobTable.tasks(sql, job);
        var counts = new RowCounts(
                job.rowCount(),
                // The tasks of rows that have just left the table may not be erased yet.
                Math.max(0, job.rowCount() - tasks.total()),
                tasks.queued(),
                tasks.processing(),
                tasks.completed(),
                tasks.failed(),
                tasks.cancelled(),
                tasks.active());
        return new JobView(
                Tenant.shown(Objects.requireNonNull(job.name())),
                job.queue(),
                job.tier().tier(),
                Views.time(job.tier().standardAfter()),
                Tenant.shown(job.group()),
                RawJson.ofNullable(JobTable.document(sql, job.plan())),
                TableColumns.of(sql, job).names(),
                job.starting() || tasks.active() > 0,
                counts,
                UsageTable.totals(sql, Set.of(), job.scope(), LocalDate.EPOCH, LocalDate.MAX)
                        .get(0)
                        .view(),
                BudgetView.of(sql, BudgetScope.ofGroup(job.group()), now),
                Instant.ofEpochMilli(job.createdAt()));
    }

    /** About what it holds of the user's own. */
    long bytes() {
        return (steps == null ? 0 : steps.bytes().length)
                + columns.stream().mapToLong(String::length).sum();
    }
}
