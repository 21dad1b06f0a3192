package dev.sluice.store.ledger;

import dev.sluice.model.Money;
import dev.sluice.model.Slice;
import dev.sluice.model.Usage;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.Ledger.Ending;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads back what the {@link Ledger} has written. */
public final class LedgerLines {
    /** A row as it is read back, with one task's part of the amounts. A request that was never answered has no ending. */
    public record Line(
            String step,
            String provider,
            String model,
            long sentAt,
            int sharedBy,
            @Nullable Ending ending,
            @Nullable String error) {}

    private LedgerLines() {}

    /** A task's requests, in the order in which they were sent. */
    public static List<Line> of(Sql sql, long task) {
        return sql.list("""
                SELECT coalesce(own_step, step), provider, model, sent_at, outcome, duration_ms, status, input_tokens, output_tokens,
                  provider_request_id, error, cached_tokens, cache_write_tokens, reasoning_tokens, cost_dollars, cost_attos,
                  slice_from, slice_to, slice_whole, shared_by
                FROM request_shares JOIN requests ON id BETWEEN request AND request
                  LEFT JOIN request_errors USING (task, attempt)
                WHERE task = ? ORDER BY attempt""", LedgerLines::lineOf, task);
    }

    private static Line lineOf(ResultSet row) throws SQLException {
        Slice slice = PackShares.sliceOf(row);
        Ending ending = endingOf(row);
        return new Line(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getLong(4),
                slice == null ? 1 : slice.sharedBy(),
                slice == null || ending == null ? ending : ending.part(slice),
                Sql.unquote(row.getString(11)));
    }

    /** How a settled request ended. Nothing is known of one whose row retention has removed. */
    public static Ending endingOf(Sql sql, long id) {
        Ending ending = sql.first("""
                SELECT step, provider, model, sent_at, outcome, duration_ms, status, input_tokens, output_tokens,
                  provider_request_id, cached_tokens, cache_write_tokens, reasoning_tokens, cost_dollars, cost_attos
                FROM requests WHERE id = ?""", row -> Objects.requireNonNull(endingOf(row)), id);
        return ending == null ? new Ending("unknown", 0, 0, null, null, null) : ending;
    }

    private static @Nullable Ending endingOf(ResultSet row) throws SQLException {
        if (row.getObject(6) == null) {
            return null;
        }
        Usage usage = row.getObject(8) == null
                ? null
                : new Usage(
                        row.getLong(8),
                        row.getLong(9),
                        row.getLong("cached_tokens"),
                        row.getLong("cache_write_tokens"),
                        row.getLong("reasoning_tokens"),
                        Money.ZERO,
                        0,
                        Usage.Terms.USUAL);
        Money cost = row.getObject("cost_dollars") == null
                ? null
                : new Money(row.getLong("cost_dollars"), row.getLong("cost_attos"));
        return new Ending(row.getString(5), row.getLong(6), row.getInt(7), usage, cost, row.getString(10));
    }
}
