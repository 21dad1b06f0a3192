package dev.sluice.store.tasks;

import dev.sluice.model.Failure;
import dev.sluice.model.Scope;
import dev.sluice.store.db.Sql;
import java.util.List;
import java.util.Objects;

/** Why a scope's tasks failed. It reads every failed task of the scope, and no other. */
public final class FailureCounts {
    /** The tasks that failed in these very words, and all those that have the same code. */
    public record Count(Failure failure, long tasks, long tasksWithCode) {}

    /** Messages may all differ, as by a request's id. */
    private static final int MESSAGES_OF_A_CODE = 3;

    private FailureCounts() {}

    /** Of one tenant. The commonest code first, and within it the commonest messages. */
    public static List<Count> of(Sql sql, Scope scope) {
        // Constant conditions select the partial indexes.
        String inScope = scope.group() == null
                ? "queue IN (SELECT name FROM queues WHERE name = coalesce(?, name)) AND tenant = ?"
                : "queue || '' = coalesce(?, queue) AND grp = ? AND grp <> ''";
        return sql.list(
                """
                SELECT error_code, error, tasks, with_code FROM (
                  SELECT error_code, error, count(*) AS tasks, sum(count(*)) OVER (PARTITION BY error_code) AS with_code,
                    row_number() OVER (PARTITION BY error_code ORDER BY count(*) DESC, error) AS place
                  FROM tasks WHERE %s AND status >= 2 AND status = 3 GROUP BY error_code, error) AS counted
                WHERE place <= ? ORDER BY with_code DESC, error_code, place""".formatted(inScope),
                row -> new Count(
                        new Failure(row.getString(1), Objects.requireNonNull(Sql.unquote(row.getString(2)))),
                        row.getLong(3),
                        row.getLong(4)),
                scope.queue(),
                scope.group() == null ? Objects.requireNonNull(TaskPages.prefixOf(scope)) : scope.group(),
                MESSAGES_OF_A_CODE);
    }
}
