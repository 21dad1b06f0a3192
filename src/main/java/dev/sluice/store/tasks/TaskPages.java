package dev.sluice.store.tasks;

import dev.sluice.model.FinishReason;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tenants.TenantTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Pages of tasks. A page is merged from one short index range for each queue, tenant, status and finish reason, so its
 * cost does not depend on how many tasks the filter passes over.
 */
public final class TaskPages {
    /** An order, and the column that a cursor in it refers to. */
    public enum Order {
        ARRIVAL("seq", false),
        NEWEST("seq", true),
        FINISHED("version", false),
        LATEST_FINISHED("version", true);

        private final String column;
        private final boolean descending;

        Order(String column, boolean descending) {
            this.column = column;
            this.descending = descending;
        }

        public boolean finishedOnly() {
            return column.equals("version");
        }

        /** The cursor before the first task. */
        public long start() {
            return descending ? Long.MAX_VALUE : 0;
        }

        public long cursorOf(Task task) {
            return finishedOnly() ? task.version() : task.seq();
        }

        private String afterCursor(boolean withinReason) {
            String direction = descending ? " DESC" : "";
            return column + (descending ? " < ?" : " > ?") + " ORDER BY "
                    + (withinReason ? "finish_reason" + direction + ", " : "") + column + direction + " LIMIT ?";
        }
    }

    private record Place(long cursor, long seq) {}

    private TaskPages() {}

    public static List<Task> page(Sql sql, Scope scope, List<Status> statuses, Order order, long after, int limit) {
        return page(sql, scope, statuses, FinishReason.ALL, order, after, limit);
    }

    public static List<Task> page(
            Sql sql,
            Scope scope,
            List<Status> statuses,
            List<FinishReason> reasons,
            Order order,
            long after,
            int limit) {
        if (statuses.equals(Status.ALL)
                && reasons.equals(FinishReason.ALL)
                && !order.finishedOnly()
                && TenantTable.widened(sql, scope).equals(Scope.ALL)) {
            return sql.list(TaskTable.SELECT + " WHERE " + order.afterCursor(false), TaskTable::read, after, limit);
        }
        String range = range(sql, scope, order);
        String running = "SELECT seq, seq FROM tasks WHERE status = 1 AND queue = coalesce(?, queue)"
                + " AND grp = coalesce(?, grp) AND tenant = coalesce(?, tenant) AND " + order.afterCursor(false);
        Sql.Row<Place> place = row -> new Place(row.getLong(1), row.getLong(2));
        List<Place> places = new ArrayList<>();
        List<String> queues = scope.group() == null ? queuesOf(sql, scope) : List.of();
        List<Tenant> tenants = TenantTable.in(sql, scope);
        for (Status status : statuses) {
            if (order.finishedOnly() && !status.finished()) {
                continue;
            }
            if (status == Status.PROCESSING) {
                if (reasons.contains(FinishReason.NONE)) {
                    places.addAll(
                            sql.list(running, place, scope.queue(), scope.group(), prefixOf(scope), after, limit));
                }
                continue;
            }
            for (FinishReason reason : reasons) {
                if (status != Status.COMPLETED && reason != FinishReason.NONE) {
                    continue;
                }
                int code = reason.code();
                if (scope.group() != null) {
                    places.addAll(sql.list(
                            range, place, scope.group(), scope.queue(), status.code(), code, code, after, limit));
                }
                for (String queue : queues) {
                    for (Tenant tenant : tenants) {
                        places.addAll(sql.list(
                                range, place, queue, tenant.prefix(), status.code(), code, code, after, limit));
                    }
                }
            }
        }
        Comparator<Place> ascending = Comparator.comparingLong(Place::cursor);
        return TaskTable.bySeqs(
                sql,
                places.stream()
                        .sorted(order.descending ? ascending.reversed() : ascending)
                        .limit(limit)
                        .map(Place::seq)
                        .toList());
    }

    /** The query for one index range: the tasks of a queue or a group that have one status and one finish reason. */
    private static String range(Sql sql, Scope scope, Order order) {
        // Constant conditions select the partial indexes. The concatenation keeps a group's page off the queue's index.
        String inScope = scope.group() == null
                ? "queue = ? AND tenant = ?"
                : "grp = ? AND grp <> '' AND queue || '' = coalesce(?, queue)";
        String indexed = order.finishedOnly() ? "status >= 2" : "status <> 1";
        // The reason is given twice. With an equality PostgreSQL drops it from the order, and may then walk the primary
        // key through all of the history. With a range SQLite would not seek to the cursor.
        String reason = sql.dialect("finish_reason = coalesce(?, ?)", "finish_reason BETWEEN ? AND ?");
        return "SELECT " + order.column + ", seq FROM tasks WHERE " + inScope + " AND " + indexed
                + " AND status = ? AND " + reason + " AND " + order.afterCursor(true);
    }

    /** The tasks of one status, in arrival order. */
    public static List<Task> withStatus(Sql sql, Scope scope, Status status, long after, int limit) {
        return page(sql, scope, List.of(status), Order.ARRIVAL, after, limit);
    }

    static @Nullable String prefixOf(Scope scope) {
        return scope.tenant() == null ? null : scope.tenant().prefix();
    }

    static List<String> queuesOf(Sql sql, Scope scope) {
        return scope.queue() == null
                ? sql.list("SELECT name FROM queues", row -> row.getString(1))
                : List.of(scope.queue());
    }
}
