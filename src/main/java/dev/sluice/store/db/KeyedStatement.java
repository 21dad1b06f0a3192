package dev.sluice.store.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A query, update or delete for many keys at once. Its text has one {@code %s} after the key's column, which stands for
 * "is one of the keys": {@code DELETE FROM inputs WHERE task %s}.
 */
public final class KeyedStatement<K> {
    private final String sqlite;
    private final String postgres;
    private final Function<List<K>, Object> toArray;

    private KeyedStatement(String sql, String type, Function<List<K>, Object> toArray) {
        // One run and not one a key, since SQLite's driver pays for every column name of every query that it runs.
        this.sqlite = sql.formatted("IN (SELECT value FROM json_each(?))");
        // Not IN, which is a join: PostgreSQL may answer that by walking a table that it last saw empty.
        this.postgres = sql.formatted("= ANY(?::" + type + "[])");
        this.toArray = toArray;
    }

    public static KeyedStatement<Long> byNumber(String sql) {
        return new KeyedStatement<>(
                sql, "bigint", keys -> keys.stream().mapToLong(Long::longValue).toArray());
    }

    public static KeyedStatement<String> byName(String sql) {
        return new KeyedStatement<>(sql, "text", keys -> keys.toArray(String[]::new));
    }

    String text(Database database) {
        return database.shared() ? postgres : sqlite;
    }

    Object argument(Database database, List<K> keys) {
        return database.shared() ? toArray.apply(keys) : new String(Json.write(json -> write(keys, json)), UTF_8);
    }

    private static void write(List<?> keys, JsonGenerator json) throws IOException {
        json.writeStartArray();
        for (Object key : keys) {
            writeValue(key, json);
        }
        json.writeEndArray();
    }

    /** A number or a text, for SQLite's JSON functions to take apart. */
    static void writeValue(@Nullable Object value, JsonGenerator json) throws IOException {
        if (value instanceof Long number) {
            json.writeNumber(number);
        } else {
            json.writeString((String) value);
        }
    }
}
