package dev.sluice.store;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What still counts against a limit over time, kept so that the next dispatcher starts with no fresh allowance. */
public final class Spends {
    /** {@code amount} spent on a limiter at a time. It stops mattering {@code windowMs} later. */
    public record Spend(String limiter, long at, long amount, long windowMs) {
        private Spend notBefore(long time) {
            return new Spend(limiter, Math.max(at, time), amount, windowMs);
        }
    }

    private static final Bulk<Spend> INSERT = Bulk.<Spend>of()
            .text("limiter", Spend::limiter)
            .number("at", Spend::at)
            .number("amount", Spend::amount)
            .insertInto("spends", "");

    private Spends() {}

    public static void record(Tx tx, List<Spend> spends) {
        Map<String, Long> windows = new HashMap<>();
        spends.forEach(spend -> windows.put(spend.limiter(), spend.windowMs()));
        windows.forEach((limiter, windowMs) ->
                tx.sql().run("DELETE FROM spends WHERE limiter = ? AND at < ?", limiter, tx.now() - windowMs));
        // Nothing is sent before this commit, however long the store has kept it waiting.
        tx.sql()
                .each(
                        INSERT,
                        spends.stream().map(spend -> spend.notBefore(tx.now())).toList());
    }

    /** The limiter's spends within its window, oldest first. */
    public static List<Spend> recent(Sql sql, String limiter, long windowMs, long now) {
        return sql.list(
                "SELECT at, amount FROM spends WHERE limiter = ? AND at > ? ORDER BY at",
                row -> new Spend(limiter, row.getLong(1), row.getLong(2), windowMs),
                limiter,
                now - windowMs);
    }
}
