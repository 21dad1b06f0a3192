package dev.sluice.store;

import java.util.List;

/** Deletes what outlasts tasks, a chunk a call: old events, the ledger's rows, and the counts of emptied groups. */
public final class Expiry {
    /** What {@link #ledger} returns when nothing is left. */
    public static final long DONE = -1;

    private static final int CHUNK = 1000;
    private static final String EMPTIED = "queued + processing + completed + failed + cancelled = 0"
            + " AND counts.last_event <= (SELECT forgotten_event FROM head)";
    private static final Bulk<String> DELETE_COUNTS = Bulk.byName("DELETE FROM counts WHERE grp = :key AND " + EMPTIED);

    private record Row(long key, long at) {}

    private Expiry() {}

    /** Forgets the oldest events if they are from before the time. Returns whether to call it again. */
    public static boolean events(Tx tx, long before) {
        List<Row> old = rows(tx, "SELECT id, at FROM events WHERE id > ? ORDER BY id LIMIT ?", 0).stream()
                .takeWhile(event -> event.at() < before)
                .toList();
        if (!old.isEmpty()) {
            long through = old.get(old.size() - 1).key();
            tx.sql().update("DELETE FROM events WHERE id <= ?", through);
            tx.sql().update("UPDATE head SET forgotten_event = ?", through);
        }
        return old.size() == CHUNK;
    }

    /**
     * Deletes old requests after a cursor that belong to no task any more, and returns the next cursor or {@link
     * #DONE}. Their sums by day stay.
     */
    public static long ledger(Tx tx, long before, long after) {
        List<Row> chunk = rows(tx, "SELECT task, sent_at FROM requests WHERE task > ? ORDER BY task LIMIT ?", after);
        if (chunk.stream().noneMatch(request -> request.at() < before)) {
            return DONE;
        }
        long through = chunk.get(chunk.size() - 1).key();
        tx.sql()
                .update(
                        "DELETE FROM requests WHERE task > ? AND task <= ? AND sent_at < ?"
                                + " AND NOT EXISTS (SELECT 1 FROM tasks WHERE seq = requests.task)",
                        after,
                        through,
                        before);
        return through;
    }

    /** Some groups with neither tasks nor events. It reads every group, so it is not for the writer. */
    public static List<String> emptiedGroups(Sql sql) {
        return sql.list("SELECT grp FROM counts WHERE " + EMPTIED + " LIMIT ?", row -> row.getString(1), CHUNK);
    }

    /** Deletes the counts of those that are still empty. Returns whether to look for more. */
    public static boolean groups(Tx tx, List<String> emptied) {
        tx.sql().each(DELETE_COUNTS, emptied);
        return emptied.size() == CHUNK;
    }

    private static List<Row> rows(Tx tx, String query, long after) {
        return tx.sql().list(query, row -> new Row(row.getLong(1), row.getLong(2)), after, CHUNK);
    }
}
