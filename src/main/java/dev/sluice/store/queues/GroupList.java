package dev.sluice.store.queues;

import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import java.util.List;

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

    /** {@code part} is a piece of the name, and is empty for all. {@code after} is a stored name in the scope. */
    public static List<String> page(Sql sql, Scope scope, Having having, String part, String after, int limit) {
        Tenant tenant = scope.tenant();
        String prefix = tenant == null ? "" : tenant.prefix();
        return sql.list(
                "SELECT DISTINCT grp FROM counts WHERE grp > ? AND grp < ? AND queue = coalesce(?, queue) AND "
                        + having.count + " > 0 AND " + sql.contains("substr(grp, ?)") + " ORDER BY grp LIMIT ?",
                row -> row.getString(1),
                after,
                scope.end(),
                scope.queue(),
                1 + prefix.codePointCount(0, prefix.length()),
                part,
                limit);
    }
}
