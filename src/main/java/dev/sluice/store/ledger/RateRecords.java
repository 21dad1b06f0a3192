package dev.sluice.store.ledger;

import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What still counts against a limit over time, kept so that the next dispatcher starts with no fresh allowance. */
public final class RateRecords {
    /** {@code amount} spent on a limiter at a time. It stops mattering {@code windowMs} later. */
    public record RateRecord(String limiter, long at, long amount, long windowMs) {
        private RateRecord notBefore(long time) {
            return new RateRecord(limiter, Math.max(at, time), amount, windowMs);
        }
    }

    private static final BulkStatement<RateRecord> INSERT = BulkStatement.<RateRecord>of()
            .text("limiter", RateRecord::limiter)
            .number("at", RateRecord::at)
            .number("amount", RateRecord::amount)
            .insertInto("spends");

    private RateRecords() {}

    public static void record(Tx tx, List<RateRecord> rateRecords) {
        Map<String, Long> windows = new HashMap<>();
        rateRecords.forEach(rate -> windows.put(rate.limiter(), rate.windowMs()));
        windows.forEach((limiter, windowMs) ->
                tx.sql().run("DELETE FROM spends WHERE limiter = ? AND at < ?", limiter, tx.now() - windowMs));
        // Nothing is sent before this commit, however long the store has kept it waiting.
        tx.sql()
                .each(
                        INSERT,
                        rateRecords.stream()
                                .map(rate -> rate.notBefore(tx.now()))
                                .toList());
    }

    /** The limiter's records within its window, oldest first. */
    public static List<RateRecord> recent(Sql sql, String limiter, long windowMs, long now) {
        return sql.list(
                "SELECT at, amount FROM spends WHERE limiter = ? AND at > ? ORDER BY at",
                row -> new RateRecord(limiter, row.getLong(1), row.getLong(2), windowMs),
                limiter,
                now - windowMs);
    }
}
