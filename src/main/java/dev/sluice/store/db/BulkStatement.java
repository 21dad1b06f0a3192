package dev.sluice.store.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.support.json.Json;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement that is written for one row, with {@code :name} parameters, and run for many. SQLite runs it once a
 * row, which costs it nothing extra. PostgreSQL gets one statement over arrays, which is several times cheaper than
 * a batch. The statement has one {@code WHERE} or, as an insert, one {@code VALUES}.
 */
public final class BulkStatement<T> {
    private static final Pattern PARAMETER = Pattern.compile(":([a-z_]+)");

    private record Column<T>(
            String name, String type, Function<T, @Nullable Object> value, Function<List<T>, Object> array) {
        static <T> Column<T> of(
                String name, String type, Function<T, @Nullable Object> value, IntFunction<Object[]> empty) {
            return new Column<>(name, type, value, rows -> {
                @Nullable Object[] values = empty.apply(rows.size());
                Arrays.setAll(values, row -> value.apply(rows.get(row)));
                return values;
            });
        }
    }

    /** Names the parameters and says where each comes from. */
    public static final class Builder<T> {
        private final List<Column<T>> columns = new ArrayList<>();

        public Builder<T> number(String name, ToLongFunction<T> value) {
            columns.add(new Column<>(name, "bigint", value::applyAsLong, rows -> {
                var values = new long[rows.size()];
                Arrays.setAll(values, row -> value.applyAsLong(rows.get(row)));
                return values;
            }));
            return this;
        }

        public Builder<T> optionalNumber(String name, Function<T, @Nullable Long> value) {
            columns.add(Column.of(name, "bigint", value::apply, Long[]::new));
            return this;
        }

        public Builder<T> text(String name, Function<T, @Nullable String> value) {
            columns.add(Column.of(name, "text", value::apply, String[]::new));
            return this;
        }

        public Builder<T> bytes(String name, Function<T, byte[]> value) {
            columns.add(Column.of(name, "bytea", value::apply, byte[][]::new));
            return this;
        }

        public BulkStatement<T> statement(String sql) {
            return new BulkStatement<>(sql, List.copyOf(columns));
        }

        /** Inserts every parameter into the column of its name. {@code onConflict} may be empty. */
        public BulkStatement<T> insertInto(String table, String onConflict) {
            return statement("INSERT INTO " + table + " (" + join(columns, Column::name) + ") VALUES ("
                    + join(columns, column -> ":" + column.name()) + ") " + onConflict);
        }

        /** Sets the column of each parameter's name, but for those that {@code where} uses. */
        public BulkStatement<T> update(String table, String where) {
            return update(table, "", where);
        }

        /** {@code constants} are further assignments, each followed by a comma. */
        public BulkStatement<T> update(String table, String constants, String where) {
            List<String> keys =
                    PARAMETER.matcher(where).results().map(key -> key.group(1)).toList();
            List<Column<T>> set =
                    columns.stream().filter(c -> !keys.contains(c.name())).toList();
            return statement("UPDATE " + table + " SET " + constants + join(set, c -> c.name() + " = :" + c.name())
                    + " WHERE " + where);
        }
    }

    private final List<Column<T>> columns;
    final String perRow;
    final String overArrays;
    /** A look-up for SQLite, whose driver pays for every column name of every query that it runs. */
    final String overJson;

    private BulkStatement(String sql, List<Column<T>> columns) {
        this.columns = columns;
        List<String> names = columns.stream().map(Column::name).toList();
        perRow = PARAMETER.matcher(sql).replaceAll(parameter -> "?" + (names.indexOf(parameter.group(1)) + 1));

        overJson = sql.replace("= :key", "IN (SELECT value FROM json_each(?))");

        String rows = "unnest(" + join(columns, column -> "?::" + column.type() + "[]") + ") WITH ORDINALITY AS r("
                + join(columns, column -> "r_" + column.name()) + ", r_position)";
        String body = PARAMETER.matcher(probing(sql)).replaceAll("r_$1");
        overArrays = switch (sql.substring(0, sql.indexOf(' '))) {
            case "INSERT" -> body.replaceFirst("VALUES \\(([^)]*)\\)", "SELECT $1 FROM " + rows);
            case "UPDATE" -> body.replaceFirst("\\bWHERE\\b", "FROM " + rows + " WHERE");
            case "DELETE" -> body.replaceFirst("\\bWHERE\\b", "USING " + rows + " WHERE");
            default -> body.replaceFirst("\\bFROM\\b", "FROM " + rows + ",");
        };
    }

    /**
     * A plain equality lets PostgreSQL walk a whole index to join it, which it does to a table that it last saw empty,
     * however large that has grown. In this form it can only probe the index for each key.
     */
    private static String probing(String sql) {
        int where = sql.indexOf("WHERE");
        return where < 0
                ? sql
                : sql.substring(0, where) + sql.substring(where).replaceAll(" = (:[a-z_]+)", " = ANY(ARRAY[$1])");
    }

    public static <T> Builder<T> of() {
        return new Builder<>();
    }

    /** A statement whose one parameter is {@code :key}. */
    public static BulkStatement<Long> byNumber(String sql) {
        return BulkStatement.<Long>of().number("key", key -> key).statement(sql);
    }

    /** A statement whose one parameter is {@code :key}. */
    public static BulkStatement<String> byName(String sql) {
        return BulkStatement.<String>of().text("key", key -> key).statement(sql);
    }

    private static <T> String join(List<Column<T>> columns, Function<Column<T>, String> part) {
        return columns.stream().map(part).collect(Collectors.joining(", "));
    }

    void bindRow(PreparedStatement statement, T row) throws SQLException {
        for (int i = 0; i < columns.size(); i++) {
            statement.setObject(i + 1, columns.get(i).value().apply(row));
        }
    }

    String keysAsJson(List<T> keys) {
        byte[] array = Json.write(json -> {
            json.writeStartArray();
            for (T key : keys) {
                if (key instanceof Long number) {
                    json.writeNumber(number);
                } else {
                    json.writeString(String.valueOf(key));
                }
            }
            json.writeEndArray();
        });
        return new String(array, UTF_8);
    }

    /** An array for each parameter. */
    Object[] arraysOf(List<T> rows) {
        return columns.stream().map(column -> column.array().apply(rows)).toArray();
    }
}
