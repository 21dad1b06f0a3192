package dev.sluice.store.queues;

import dev.sluice.model.Counts;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.RunUsage;
import dev.sluice.store.queues.CountTable.Run;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * A run is a stretch of work with no idle gap, and is what a queue's progress is shown for. Each queue has a row, as
 * have all queues together, with the counts of all earlier runs. The current run's counts are the queue's minus those,
 * so the row is written only when a run begins or goes idle, or loses a finished task.
 */
final class RunTable {
    /** A run ends when nothing has been active for this long. */
    private static final long LINGERS_MS = 5000;

    private record Row(String queue, Counts stored, Counts earlier, long afterEvent, long idleSince) {
        boolean isOver(long now) {
            return idleSince > 0 && now - idleSince >= LINGERS_MS;
        }
    }

    private static final KeyedStatement<String> BY_QUEUE = KeyedStatement.byName("""
            SELECT queued, processing, completed, failed, cancelled, incomplete, counts.queue,
              earlier_completed, earlier_failed, earlier_cancelled, earlier_incomplete, after_event, idle_since
            FROM counts LEFT JOIN runs ON runs.queue = counts.queue WHERE grp = '' AND counts.queue %s""");

    private static final BulkStatement<Row> SAVE = BulkStatement.<Row>of()
            .text("queue", Row::queue)
            .number("earlier_completed", row -> row.earlier().completed())
            .number("earlier_failed", row -> row.earlier().failed())
            .number("earlier_cancelled", row -> row.earlier().cancelled())
            .number("earlier_incomplete", row -> row.earlier().incomplete())
            .number("after_event", Row::afterEvent)
            .number("idle_since", Row::idleSince)
            .insertInto("runs", """
                    ON CONFLICT (queue) DO UPDATE SET earlier_completed = excluded.earlier_completed,
                      earlier_failed = excluded.earlier_failed, earlier_cancelled = excluded.earlier_cancelled,
                      earlier_incomplete = excluded.earlier_incomplete,
                      after_event = excluded.after_event, idle_since = excluded.idle_since""");

    private RunTable() {}

    static Run current(Sql sql, String queue, long now) {
        return sql.lookUp(BY_QUEUE, List.of(queue), RunTable::read).stream()
                .filter(row -> !row.isOver(now))
                .map(row -> new Run(row.stored().minus(row.earlier()), row.afterEvent()))
                .findFirst()
                .orElse(new Run(Counts.NONE, Long.MAX_VALUE));
    }

    /**
     * Updates the runs for changes, by queue, that are in the counts already.
     *
     * @param departed the finished tasks that were retried or erased among those changes
     */
    static void follow(Sql sql, Map<String, Counts> changes, List<Task> departed, long eventBefore, long now) {
        List<Row> rows = sql.lookUp(BY_QUEUE, List.copyOf(changes.keySet()), RunTable::read);
        rows.stream().filter(row -> row.isOver(now)).forEach(row -> RunUsage.begin(sql, row.queue(), now));
        rows.replaceAll(row -> after(row, changes.getOrDefault(row.queue(), Counts.NONE), departed, eventBefore, now));
        sql.each(SAVE, rows);
    }

    /** Gives {@code default} the runs that have been everyone's so far. */
    static void copyRuns(Sql sql) {
        sql.run("""
    INSERT INTO runs (queue, earlier_completed, earlier_failed, earlier_cancelled, earlier_incomplete, after_event, idle_since)
    SELECT ? || queue, earlier_completed, earlier_failed, earlier_cancelled, earlier_incomplete, after_event, idle_since
    FROM runs""", Tenant.DEFAULT.tag());
        RunUsage.copy(sql, Tenant.DEFAULT.tag());
    }

    private static Row after(Row row, Counts change, List<Task> departed, long eventBefore, long now) {
        boolean begins = row.isOver(now);
        Counts stored = row.stored();
        Counts earlier = begins ? stored.minus(change) : row.earlier();
        long afterEvent = begins ? eventBefore : row.afterEvent();
        for (Task task : departed) {
            if (task.version() <= afterEvent && CountTable.includes(row.queue(), task)) {
                earlier = earlier.plus(task, -1);
            }
        }
        // A mass cancel may have counted a task in an earlier run and rewritten its row in this one, which hides its
        // run.
        long cancelled = Math.min(earlier.cancelled(), stored.cancelled());
        boolean stillIdle = !begins && row.idleSince() > 0 && change.total() <= 0;
        return new Row(
                row.queue(),
                stored,
                new Counts(0, 0, earlier.completed(), earlier.failed(), cancelled, earlier.incomplete()),
                afterEvent,
                stored.active() > 0 ? 0 : stillIdle ? row.idleSince() : now);
    }

    /** A queue's first run has no row yet, and its nulls are read as 0. */
    private static Row read(ResultSet row) throws SQLException {
        return new Row(
                row.getString(7),
                CountTable.countsOf(row),
                new Counts(0, 0, row.getLong(8), row.getLong(9), row.getLong(10), row.getLong(11)),
                row.getLong(12),
                row.getLong(13));
    }
}
