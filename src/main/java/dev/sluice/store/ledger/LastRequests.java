package dev.sluice.store.ledger;

import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads how the last request of each of many tasks ended, from the {@link Ledger}'s rows. */
public final class LastRequests {
    /** {@code status} is 0 if none came. */
    public record Last(
            long task, int attempt, int status, @Nullable String providerRequestId) {}

    private static final KeyedStatement<Long> OF_TASK = KeyedStatement.byNumber("""
            SELECT task, attempt, status, provider_request_id
            FROM request_shares JOIN requests ON id BETWEEN request AND request WHERE task %s""");

    private LastRequests() {}

    public static Map<Long, Last> of(Sql sql, List<Long> tasks) {
        Map<Long, Last> last = new HashMap<>();
        for (Last request : sql.lookUp(
                OF_TASK, tasks, row -> new Last(row.getLong(1), row.getInt(2), row.getInt(3), row.getString(4)))) {
            last.merge(request.task(), request, (one, other) -> one.attempt() > other.attempt() ? one : other);
        }
        return last;
    }
}
