package dev.sluice.store.ledger;

import dev.sluice.model.Binding;
import dev.sluice.model.Names;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.Texts;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which provider made a stored response or a piece of encrypted reasoning, and for whom, by the hash of its id or text. */
public final class OriginTable {
    public record Origin(long key, String provider, Tenant tenant, long at) {}

    /** Three times as long as OpenAI keeps a response. */
    private static final long KEPT_MS = Duration.ofDays(90).toMillis();

    private static final BulkStatement<Origin> INSERT = BulkStatement.<Origin>of()
            .number("hash", Origin::key)
            .text("provider", Origin::provider)
            .text("tenant", origin -> origin.tenant().prefix())
            .number("at", Origin::at)
            .insertInto("origins", "ON CONFLICT (hash) DO NOTHING");

    private static final KeyedStatement<Long> OWNERS =
            KeyedStatement.byNumber("SELECT hash, tenant FROM origins WHERE hash %s");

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

    /**
     * Tenants share the providers' accounts, where an id is enough to read a response. So this refuses another tenant's id, in the
     * same words as one that does not exist. What is not recorded is {@code default}'s.
     */
    public static void requireOwn(Sql sql, Tenant tenant, Collection<String> ids) {
        Map<Long, String> owners = new HashMap<>();
        sql.lookUp(
                        OWNERS,
                        ids.stream().map(Binding::keyOf).toList(),
                        row -> Map.entry(row.getLong(1), row.getString(2)))
                .forEach(owner -> owners.put(owner.getKey(), owner.getValue()));
        for (String id : ids) {
            if (!tenant.owns(owners.getOrDefault(Binding.keyOf(id), ""))) {
                throw new ApiError(
                        404,
                        "There is no stored response, item or conversation with the id \""
                                + Texts.shortened(id, Names.MAX_LENGTH) + "\".");
            }
        }
    }

    /** Returns whether there was anything to delete. */
    public static boolean deleteChunk(Sql sql, Tenant tenant) {
        return sql.update(
                        "DELETE FROM origins WHERE hash IN (SELECT hash FROM origins WHERE tenant = ? AND tenant <> '' LIMIT 1000)",
                        tenant.prefix())
                > 0;
    }
}
