package dev.sluice.store;

import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.PackShares;
import dev.sluice.store.write.Tx;
import java.util.List;

/** Deletes what outlasts tasks, a chunk a call: old events, the ledger's rows, and the counts of emptied groups. */
public final class Expiry {
    private static final int CHUNK = 1000;
    private static final int EVENT_ROWS = 250;
    private static final String EMPTIED =
            "grp <> '' AND standing = 0 AND counts.last_event <= (SELECT forgotten_event FROM head)";
    private static final KeyedStatement<String> DELETE_COUNTS =
            KeyedStatement.byName("DELETE FROM counts WHERE grp %s AND " + EMPTIED);

    private static final KeyedStatement<Long> REQUESTS_OF_TASK =
            KeyedStatement.byNumber("SELECT request FROM request_shares WHERE task %s");
    private static final KeyedStatement<Long> DELETE_REQUEST =
            KeyedStatement.byNumber("DELETE FROM requests WHERE id %s AND coalesce(shares_left, 0) = 0");
    private static final KeyedStatement<Long> DELETE_SHARES =
            KeyedStatement.byNumber("DELETE FROM request_shares WHERE task %s");

    private record Row(long key, long at) {}

    private Expiry() {}

    /** Forgets the oldest events if they are from before the time. Returns whether to call it again. */
    public static boolean events(Tx tx, long before) {
        List<Row> old = tx
                .sql()
                .list(
                        "SELECT last_id, at FROM events ORDER BY last_id LIMIT ?",
                        row -> new Row(row.getLong(1), row.getLong(2)),
                        EVENT_ROWS)
                .stream()
                .takeWhile(event -> event.at() < before)
                .toList();
        if (!old.isEmpty()) {
            long through = old.get(old.size() - 1).key();
            tx.sql().run("DELETE FROM events WHERE last_id <= ?", through);
            tx.sql().run("DELETE FROM event_errors WHERE event <= ?", through);
            tx.sql().run("UPDATE head SET forgotten_event = ?", through);
        }
        return old.size() == EVENT_ROWS;
    }

    /** The next erased tasks and relayed calls whose requests are all from before the time. Not for the writer. */
    public static List<Long> withOldRequests(Sql sql, long before, long after) {
        // NOT EXISTS would be a join, for which PostgreSQL may walk all tasks for every share.
        return sql.list("""
                SELECT task FROM request_shares JOIN requests ON id BETWEEN request AND request
                WHERE task > ? AND (SELECT seq FROM tasks WHERE seq = task) IS NULL
                GROUP BY task HAVING max(sent_at) < ? ORDER BY task LIMIT ?""", row -> row.getLong(1), after, before, CHUNK);
    }

    /** Deletes those requests, but for packs that others still share, and returns the last of the tasks. Their sums by day stay. */
    public static long ledger(Tx tx, List<Long> tasks) {
        PackShares.countOff(tx.sql(), tasks);
        tx.sql().each(DELETE_REQUEST, tx.sql().lookUp(REQUESTS_OF_TASK, tasks, row -> row.getLong(1)));
        tx.sql().each(DELETE_SHARES, tasks);
        return tasks.get(tasks.size() - 1);
    }

    /** Some groups with neither tasks nor events. It passes over every emptied group, so it is not for the writer. */
    public static List<String> emptiedGroups(Sql sql) {
        return sql.list("SELECT grp FROM counts WHERE " + EMPTIED + " LIMIT ?", row -> row.getString(1), CHUNK);
    }

    /** Deletes the counts of those that are still empty. Returns whether to look for more. */
    public static boolean groups(Tx tx, List<String> emptied) {
        tx.sql().each(DELETE_COUNTS, emptied);
        return emptied.size() == CHUNK;
    }
}
