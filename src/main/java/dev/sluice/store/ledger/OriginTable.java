package dev.sluice.store.ledger;

import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which provider made a stored response or a piece of encrypted reasoning, by the hash of its id or text. */
public final class OriginTable {
    public record Origin(long key, String provider, long at) {}

    /** Three times as long as OpenAI keeps a response. */
    private static final long KEPT_MS = Duration.ofDays(90).toMillis();

    private static final BulkStatement<Origin> INSERT = BulkStatement.<Origin>of()
            .number("hash", Origin::key)
            .text("provider", Origin::provider)
            .number("at", Origin::at)
            .insertInto("origins", "ON CONFLICT (hash) DO NOTHING");

    private OriginTable() {}

    /** Also removes old rows, more than it adds, so that the table needs no chore. */
    public static void record(Tx tx, List<Origin> origins) {
        tx.sql()
                .run(
                        "DELETE FROM origins WHERE hash IN (SELECT hash FROM origins WHERE at < ? ORDER BY at LIMIT ?)",
                        tx.now() - KEPT_MS,
                        2 * origins.size());
        tx.sql().each(INSERT, origins);
    }

    public static @Nullable String providerOf(Sql sql, long key) {
        return sql.first("SELECT provider FROM origins WHERE hash = ?", row -> row.getString(1), key);
    }
}
