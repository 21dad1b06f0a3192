package dev.sluice.store.queues;

import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Renewal;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Queues' settings and the tokens that each has used. */
public final class QueueTable {
    /** {@code reserved} is held by requests in flight, and {@code used} is spent for good. */
    public record Tokens(long used, long reserved) {
        public static final Tokens NONE = new Tokens(0, 0);
    }

    private QueueTable() {}

    public static List<QueueSettings> all(Sql sql) {
        return sql.list(
                """
                SELECT name, concurrency, interval_cap, interval_ms, carryover, sliding, paused, coalesce((
                  SELECT amount FROM budgets WHERE kind = 'QUEUE' AND budgets.name = queues.name AND unit = 'TOKENS'), -1)
                FROM queues ORDER BY name""",
                row -> new QueueSettings(
                        row.getString(1),
                        row.getLong(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getInt(5) == 1,
                        row.getInt(6) == 1,
                        row.getInt(7) == 1,
                        row.getLong(8)));
    }

    public static void save(Tx tx, QueueSettings queue) {
        tx.sql()
                .update(
                        """
                        INSERT INTO queues (name, concurrency, interval_cap, interval_ms, carryover, sliding, paused)
                        VALUES (?, ?, ?, ?, ?, ?, ?)
                        ON CONFLICT (name) DO UPDATE SET concurrency = excluded.concurrency,
                          interval_cap = excluded.interval_cap, interval_ms = excluded.interval_ms,
                          carryover = excluded.carryover, sliding = excluded.sliding, paused = excluded.paused""",
                        queue.name(),
                        queue.concurrency(),
                        queue.intervalCap(),
                        queue.interval(),
                        queue.carryoverIntervalCount() ? 1 : 0,
                        queue.strict() ? 1 : 0,
                        queue.paused() ? 1 : 0);
        var tokens = new Budget.Key(BudgetScope.ofQueue(queue.name()), Budget.Unit.TOKENS);
        if (queue.tokenBudget() == QueueSettings.UNLIMITED) {
            BudgetTable.remove(tx, tokens);
        } else {
            BudgetTable.set(tx, tokens, queue.tokenBudget(), Renewal.NEVER);
        }
        tx.controlsChanged();
    }

    /**
     * By queue. Only the unanswered requests of a running task hold a reservation, so one that is lost in a crash counts
     * as used with no step of recovery.
     */
    public static Map<String, Tokens> tokens(Sql sql) {
        return sql
                .list(
                        """
                SELECT name, tokens_used, coalesce(held, 0) FROM queues LEFT JOIN (
                  SELECT queue || '' AS holder, sum((
                    SELECT sum(coalesce(own_reserved, reserved))
                    FROM request_shares JOIN requests ON requests.id BETWEEN request AND request
                    WHERE task = seq AND duration_ms IS NULL AND reserved > 0)) AS held
                  FROM tasks WHERE status = 1 GROUP BY 1) AS running ON holder = name""",
                        row -> Map.entry(row.getString(1), new Tokens(row.getLong(2) - row.getLong(3), row.getLong(3))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
