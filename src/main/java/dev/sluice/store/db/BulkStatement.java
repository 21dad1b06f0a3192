package dev.sluice.store.db;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement for many rows. SQLite runs it once a row, which costs it nothing extra. PostgreSQL runs it once, over an
 * array for each parameter, since with JDBC batches commits of 500 tasks took 2.3 times as long there.
 */
public final class BulkStatement<T> {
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

        static <T> Column<T> number(String name, ToLongFunction<T> value) {
            return new Column<>(name, "bigint", value::applyAsLong, rows -> {
                var values = new long[rows.size()];
                Arrays.setAll(values, row -> value.applyAsLong(rows.get(row)));
                return values;
            });
        }
    }

    /** Lists the columns, and says where the value of each comes from. */
    public static final class Builder<T> {
        private final List<Column<T>> columns = new ArrayList<>();
        private final List<Column<T>> keys = new ArrayList<>();

        public Builder<T> number(String name, ToLongFunction<T> value) {
            columns.add(Column.number(name, value));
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

        public Builder<T> bytes(String name, Function<T, byte @Nullable []> value) {
            columns.add(Column.of(name, "bytea", value::apply, byte[][]::new));
            return this;
        }

        /** A column by which {@link #update} finds the row. */
        public Builder<T> where(String name, ToLongFunction<T> value) {
            keys.add(Column.number(name, value));
            return this;
        }

        /** Both forms written out. Their parameters are the columns in order: a value each, or an array each. */
        public BulkStatement<T> statement(String sqlite, String postgres) {
            return new BulkStatement<>(sqlite, postgres, columns);
        }

        public BulkStatement<T> insertInto(String table) {
            return insertInto(table, "");
        }

        public BulkStatement<T> insertInto(String table, String onConflict) {
            String names = join(columns, Column::name);
            return statement(
                    "INSERT INTO %s (%s) VALUES (%s) %s".formatted(table, names, join(columns, c -> "?"), onConflict),
                    "INSERT INTO %s (%s) SELECT * FROM unnest(%s) %s"
                            .formatted(table, names, arrays(columns), onConflict));
        }

        /**
         * Sets the columns, and any constants such as {@code due_at = 0}, in the row that {@link #where} finds.
         *
         * <p>Given a plain equality, PostgreSQL may join by walking a table that it last saw empty, however large that has
         * grown: a drain fell to 200 tasks a second. With {@code = ANY(ARRAY[key])} it can only probe the index.
         */
        public BulkStatement<T> update(String table, String... constants) {
            List<Column<T>> all = Stream.concat(columns.stream(), keys.stream()).toList();
            String sqlite = "UPDATE %s SET %s WHERE %s"
                    .formatted(table, assignments(name -> "?", constants), conditions(name -> "?"));
            String postgres = "UPDATE %s SET %s FROM unnest(%s) WITH ORDINALITY AS given(%s, %s, ordinality) WHERE %s"
                    .formatted(
                            table,
                            assignments(name -> "new_" + name, constants),
                            arrays(all),
                            join(columns, column -> "new_" + column.name()),
                            join(keys, key -> "old_" + key.name()),
                            conditions(name -> "ANY(ARRAY[old_" + name + "])"));
            return new BulkStatement<>(sqlite, postgres, all);
        }

        private String assignments(UnaryOperator<String> valueOf, String[] constants) {
            return Stream.concat(equalities(columns, valueOf), Stream.of(constants))
                    .collect(Collectors.joining(", "));
        }

        private String conditions(UnaryOperator<String> valueOf) {
            return equalities(keys, valueOf).collect(Collectors.joining(" AND "));
        }

        private Stream<String> equalities(List<Column<T>> some, UnaryOperator<String> valueOf) {
            return some.stream().map(column -> column.name() + " = " + valueOf.apply(column.name()));
        }

        private String arrays(List<Column<T>> some) {
            return join(some, column -> "?::" + column.type() + "[]");
        }

        private String join(List<Column<T>> some, Function<Column<T>, String> part) {
            return some.stream().map(part).collect(Collectors.joining(", "));
        }
    }

    final String sqlite;
    final String postgres;
    private final List<Column<T>> parameters;

    private BulkStatement(String sqlite, String postgres, List<Column<T>> parameters) {
        this.sqlite = sqlite;
        this.postgres = postgres;
        this.parameters = List.copyOf(parameters);
    }

    public static <T> Builder<T> of() {
        return new Builder<>();
    }

    void bindRow(PreparedStatement statement, T row) throws SQLException {
        for (int i = 0; i < parameters.size(); i++) {
            statement.setObject(i + 1, parameters.get(i).value().apply(row));
        }
    }

    /** An array for each parameter. */
    Object[] arraysOf(List<T> rows) {
        return parameters.stream().map(column -> column.array().apply(rows)).toArray();
    }
}
