package dev.sluice.store.db;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement for many rows. SQLite runs it once a row, unless it is an {@link InsertAtOnce}. PostgreSQL runs it once,
 * over an array for each parameter, since with JDBC batches commits of 500 tasks took 2.3 times as long there.
 *
 * <p>Binding values costs about as much as storing them, and half of a task's columns are 0 or null in every row of the
 * usual commit. Such a column becomes a literal, in a {@link Form} of the statement that is made for that case.
 */
public final class BulkStatement<T> {
    /** Fewer rows would seldom repay a form of their own. */
    private static final int LEAST_ROWS = 4;
    /** Connections keep every form prepared. */
    static final int MOST_FORMS = 64;

    record Column<T>(String name, String type, Function<T, @Nullable Object> value, Function<List<T>, Object> array) {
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

        /** What stands for it in all these rows, or null if it must be bound. */
        @Nullable
        String literalIn(List<T> rows) {
            Object first = value.apply(rows.get(0));
            String literal = first == null ? "NULL" : first.equals(0L) ? "0" : null;
            return literal != null && isSameIn(rows) ? literal : null;
        }

        boolean isSameIn(List<T> rows) {
            Object first = value.apply(rows.get(0));
            for (T row : rows) {
                if (!Objects.equals(first, value.apply(row))) {
                    return false;
                }
            }
            return true;
        }
    }

    /** The statement's text for each database, and the columns that are its parameters. */
    static final class Form<T> {
        final String sqlite;
        final String postgres;
        private final List<Column<T>> parameters;

        private Form(String sqlite, String postgres, List<Column<T>> parameters) {
            this.sqlite = sqlite;
            this.postgres = postgres;
            this.parameters = List.copyOf(parameters);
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

        /** Both texts written out. Their parameters are the columns in order: a value each, or an array each. */
        public BulkStatement<T> statement(String sqlite, String postgres) {
            return new BulkStatement<>(List.of(), null, literals -> new Form<>(sqlite, postgres, columns));
        }

        public BulkStatement<T> insertInto(String table) {
            return insertInto(table, "");
        }

        public BulkStatement<T> insertInto(String table, String onConflict) {
            boolean hasBytes = columns.stream().anyMatch(column -> column.type.equals("bytea"));
            InsertAtOnce<T> atOnce = hasBytes ? null : new InsertAtOnce<>(table, columns, onConflict);
            // The first is always bound, since it takes an array to tell PostgreSQL how many rows there are.
            return new BulkStatement<>(columns.subList(1, columns.size()), atOnce, literals -> {
                List<Column<T>> bound = without(literals);
                String names = join(columns, Column::name);
                String sqlite = "INSERT INTO %s (%s) VALUES (%s) %s"
                        .formatted(table, names, join(columns, c -> literals.getOrDefault(c.name, "?")), onConflict);
                String postgres = "INSERT INTO %s (%s) SELECT %s FROM unnest(%s) AS given(%s) %s"
                        .formatted(
                                table,
                                names,
                                join(columns, column -> literals.getOrDefault(column.name, "new_" + column.name)),
                                arrays(bound),
                                join(bound, column -> "new_" + column.name),
                                onConflict);
                return new Form<>(sqlite, postgres, bound);
            });
        }

        /**
         * Sets the columns, and any constants such as {@code due_at = 0}, in the row that {@link #where} finds.
         *
         * <p>Given a plain equality, PostgreSQL may join by walking a table that it last saw empty, however large that has
         * grown: a drain fell to 200 tasks a second. With {@code = ANY(ARRAY[key])} it can only probe the index.
         */
        public BulkStatement<T> update(String table, String... constants) {
            return new BulkStatement<>(columns, null, literals -> {
                List<Column<T>> bound = without(literals);
                List<Column<T>> all =
                        Stream.concat(bound.stream(), keys.stream()).toList();
                String sqlite = "UPDATE %s SET %s WHERE %s"
                        .formatted(
                                table,
                                assignments(name -> literals.getOrDefault(name, "?"), constants),
                                conditions(name -> "?"));
                String postgres = "UPDATE %s SET %s FROM unnest(%s) WITH ORDINALITY AS given(%s%s, ordinality) WHERE %s"
                        .formatted(
                                table,
                                assignments(name -> literals.getOrDefault(name, "new_" + name), constants),
                                arrays(all),
                                bound.stream()
                                        .map(column -> "new_" + column.name + ", ")
                                        .collect(Collectors.joining()),
                                join(keys, key -> "old_" + key.name),
                                conditions(name -> "ANY(ARRAY[old_" + name + "])"));
                return new Form<>(sqlite, postgres, all);
            });
        }

        private List<Column<T>> without(Map<String, String> literals) {
            return columns.stream()
                    .filter(column -> !literals.containsKey(column.name))
                    .toList();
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

    private final List<Column<T>> mayBeLiteral;
    private final @Nullable InsertAtOnce<T> atOnce;
    private final Function<Map<String, String>, Form<T>> formWith;
    private final Form<T> general;
    /** By the literals that stand for columns. */
    private final Map<Map<String, String>, Form<T>> forms = new ConcurrentHashMap<>();

    private BulkStatement(
            List<Column<T>> mayBeLiteral,
            @Nullable InsertAtOnce<T> atOnce,
            Function<Map<String, String>, Form<T>> formWith) {
        this.atOnce = atOnce;
        this.mayBeLiteral = List.copyOf(mayBeLiteral);
        this.formWith = formWith;
        this.general = formWith.apply(Map.of());
    }

    public static <T> Builder<T> of() {
        return new Builder<>();
    }

    /** Null if SQLite is to run it once a row. */
    @Nullable
    InsertAtOnce<T> atOnceFor(List<T> rows) {
        return rows.size() < LEAST_ROWS ? null : atOnce;
    }

    Form<T> formFor(List<T> rows) {
        if (rows.size() < LEAST_ROWS) {
            return general;
        }
        Map<String, String> literals = new HashMap<>();
        for (Column<T> column : mayBeLiteral) {
            String literal = column.literalIn(rows);
            if (literal != null) {
                literals.put(column.name, literal);
            }
        }
        return forms.size() < MOST_FORMS
                ? forms.computeIfAbsent(literals, formWith)
                : forms.getOrDefault(literals, general);
    }
}
