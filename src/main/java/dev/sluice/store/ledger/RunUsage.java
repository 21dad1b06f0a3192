package dev.sluice.store.ledger;

import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.Usage;
import dev.sluice.model.UsageView;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.ledger.UsageTable.Total;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;

/**
 * What the current run of a queue, or of all queues, has used: the sums from its first day on, less what that day had
 * before it. So a commit writes nothing for it, unless a run begins.
 */
public final class RunUsage {
    private record Start(String run, long day, long requests, Usage usage) {}

    private static final BulkStatement<Start> SAVE = UsageColumns.add(BulkStatement.<Start>of(), Start::usage)
            .text("queue", Start::run)
            .number("day", Start::day)
            .number("requests", Start::requests)
            .insertInto("usage_before_runs");

    private RunUsage() {}

    /** A run is named as its counts are: by its queue, behind any tenant's tag. */
    public static void begin(Sql sql, String run, long now) {
        sql.run("DELETE FROM usage_before_runs WHERE queue = ?", run);
        sql.each(SAVE, List.of(since(sql, run, Duration.ofMillis(now).toDays())));
    }

    /** Gives the runs that are named behind this tag the starts of those that have none. */
    public static void copy(Sql sql, String tag) {
        String columns = "day, requests, " + UsageColumns.NAMES;
        sql.run(
                "INSERT INTO usage_before_runs (queue, " + columns + ") SELECT ? || queue, " + columns
                        + " FROM usage_before_runs",
                tag);
    }

    public static UsageView of(Sql sql, String run) {
        Start stored = sql.first(
                "SELECT day, requests, " + UsageColumns.NAMES + " FROM usage_before_runs WHERE queue = ?",
                row -> new Start(run, row.getLong(1), row.getLong(2), UsageColumns.read(row, 3, 5)),
                run);
        // A first run has nothing before it.
        Start before = stored == null ? new Start(run, 0, 0, Usage.NONE) : stored;
        Start now = since(sql, run, before.day());
        return UsageView.of(now.usage().minus(before.usage()), now.requests() - before.requests());
    }

    private static Start since(Sql sql, String run, long day) {
        String queue = Tenant.shown(run);
        var scope = new Scope(queue.equals(run) ? null : Tenant.of(run), queue.isEmpty() ? null : queue, null);
        long requests = 0;
        Usage usage = Usage.NONE;
        for (Total total :
                UsageTable.totals(sql, Set.of(Dimension.QUEUE), scope, LocalDate.ofEpochDay(day), LocalDate.MAX)) {
            // Live calls have no queue, and are part of no run.
            if (!total.labels().containsValue("")) {
                requests += total.requests();
                usage = usage.plus(total.usage());
            }
        }
        return new Start(run, day, requests, usage);
    }
}
