package dev.sluice.store;

import dev.sluice.task.QueueSettings;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Queues' settings and the tokens that each has used. */
public final class QueueTable {
    private QueueTable() {}

    public static List<QueueSettings> all(Sql sql) {
        return sql.list(
                "SELECT name, concurrency, interval_cap, interval_ms, carryover, sliding, paused, token_budget FROM queues ORDER BY name",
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
                        INSERT INTO queues (name, concurrency, interval_cap, interval_ms, carryover, sliding, paused, token_budget)
                        VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                        ON CONFLICT (name) DO UPDATE SET concurrency = excluded.concurrency,
                          interval_cap = excluded.interval_cap, interval_ms = excluded.interval_ms,
                          carryover = excluded.carryover, sliding = excluded.sliding, paused = excluded.paused,
                          token_budget = excluded.token_budget""",
                        queue.name(),
                        queue.concurrency(),
                        queue.intervalCap(),
                        queue.interval(),
                        queue.carryoverIntervalCount() ? 1 : 0,
                        queue.strict() ? 1 : 0,
                        queue.paused() ? 1 : 0,
                        queue.tokenBudget());
        tx.controlsChanged();
    }

    /** By queue, with what is reserved for requests in flight. */
    public static Map<String, Long> tokensUsed(Sql sql) {
        return sql
                .list("SELECT name, tokens_used FROM queues", row -> Map.entry(row.getString(1), row.getLong(2)))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
