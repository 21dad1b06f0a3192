package dev.sluice.store;

import dev.sluice.store.db.Sql;
import org.jspecify.annotations.Nullable;

/** Small JSON documents that the dispatcher leaves for its successor and for the other replicas. */
public final class SavedState {
    private SavedState() {}

    public static void save(Sql sql, String name, byte[] body) {
        sql.update(
                "INSERT INTO memos (name, body) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body",
                name,
                body);
    }

    public static void delete(Sql sql, String name) {
        sql.update("DELETE FROM memos WHERE name = ?", name);
    }

    public static byte @Nullable [] read(Sql sql, String name) {
        return sql.first("SELECT body FROM memos WHERE name = ?", row -> row.getBytes(1), name);
    }
}
