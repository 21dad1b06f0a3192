package dev.sluice.store.queues;

import dev.sluice.store.db.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Groups by name, which is an order that their progress does not change. Each is listed once, whatever its queues. */
public final class GroupList {
    /** Which groups are wanted. */
    public enum Having {
        ANY("standing"),
        ACTIVE("queued + processing"),
        FAILED("failed");

        private final String count;

        Having(String count) {
            this.count = count;
        }
    }

    private GroupList() {}

    /** {@code part} is a piece of the name, and is empty for all. */
    public static List<String> page(
            Sql sql, @Nullable String queue, Having having, String part, String after, int limit) {
        return sql.list(
                "SELECT DISTINCT grp FROM counts WHERE grp > ? AND queue = coalesce(?, queue) AND " + having.count
                        + " > 0 AND " + sql.contains("grp") + " ORDER BY grp LIMIT ?",
                row -> row.getString(1),
                after,
                queue,
                part,
                limit);
    }
}
