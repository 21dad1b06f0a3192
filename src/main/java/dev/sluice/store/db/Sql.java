package dev.sluice.store.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.support.json.Json;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A connection in a transaction. It keeps its statements prepared, so their texts must come from a fixed set.
 *
 * <p>A join on a key is written {@code ON id BETWEEN key AND key}. Given an equality, PostgreSQL may walk the whole of a
 * table that it last saw empty; given a range, it probes the index for each row.
 *
 * <p>On PostgreSQL a statement that returns nothing is held back and leaves together with the next one that does, which
 * saves it a round trip: without this, commits of four tasks took 15% longer on loopback. Its failure then shows at
 * that later call, and ends the transaction all the same.
 */
public final class Sql implements AutoCloseable {
    /** Reads the current row. */
    @FunctionalInterface
    public interface Row<T> {
        T read(ResultSet row) throws SQLException;
    }

    @FunctionalInterface
    public interface Call<T> {
        T run() throws SQLException;
    }

    /** Reads what a statement returned. */
    @FunctionalInterface
    private interface Outcome<T> {
        T of(Statement executed) throws SQLException;
    }

    /** Keeps a trip far below the protocol's limit on parameters. */
    private static final int MOST_HELD = 32;

    private final Database database;
    private final Connection connection;
    private final Map<String, PreparedStatement> prepared = new HashMap<>();
    private final List<String> held = new ArrayList<>();
    private final List<@Nullable Object> heldArguments = new ArrayList<>();

    public Sql(Database database, Call<Connection> connect) {
        this.database = database;
        this.connection = call(() -> {
            Connection opened = connect.run();
            opened.setAutoCommit(false);
            return opened;
        });
    }

    /** Free text as it is stored: a JSON string, since a text column takes neither NUL nor a lone surrogate. */
    public static @Nullable String quote(@Nullable String text) {
        return text == null ? null : new String(Json.write(json -> json.writeString(text)), UTF_8);
    }

    public static @Nullable String unquote(@Nullable String stored) {
        if (stored == null) {
            return null;
        }
        // Most texts have no escape, and a parser for each was a fiftieth of all that a job's row allocates.
        return stored.indexOf('\\') < 0
                ? stored.substring(1, stored.length() - 1)
                : Json.tree(stored.getBytes(UTF_8)).textValue();
    }

    /** This database's text, of a statement that the two would not both plan well. */
    public String dialect(String sqlite, String postgres) {
        return database.shared() ? postgres : sqlite;
    }

    /** A condition that the text holds the next argument, which is no pattern. ASCII letters match in either case. */
    public String contains(String text) {
        return dialect("instr", "strpos") + "(lower(" + text + "), lower(" + dialect("?", "? COLLATE \"C\"") + ")) > 0";
    }

    /** Returns how many rows it changed. */
    public int update(String sql, @Nullable Object... arguments) {
        return send(sql, arguments, Statement::getUpdateCount);
    }

    /** Runs a statement that returns nothing. */
    public void run(String sql, @Nullable Object... arguments) {
        if (database.shared() && held.size() < MOST_HELD) {
            hold(sql, arguments);
        } else {
            update(sql, arguments);
        }
    }

    /** Runs a statement without parameters at once, and ignores what it returns. */
    public void execute(String sql) {
        flush();
        call(() -> {
            try (Statement statement = connection.createStatement()) {
                return statement.execute(sql);
            }
        });
    }

    public <T> List<T> list(String sql, Row<T> reader, @Nullable Object... arguments) {
        return send(sql, arguments, executed -> readAll(executed, reader));
    }

    public <T> @Nullable T first(String sql, Row<T> reader, @Nullable Object... arguments) {
        List<T> rows = list(sql, reader, arguments);
        return rows.isEmpty() ? null : rows.get(0);
    }

    /** The row of a query that always has one. */
    public <T> T one(String sql, Row<T> reader, @Nullable Object... arguments) {
        return list(sql, reader, arguments).get(0);
    }

    /** The first column of the first row, or 0 if there is none or it is null. */
    public long number(String sql, @Nullable Object... arguments) {
        Long number = first(sql, row -> row.getLong(1), arguments);
        return number == null ? 0 : number;
    }

    /** Runs an insert, update or delete for each row. */
    public <T> void each(BulkStatement<T> bulk, List<T> rows) {
        if (rows.isEmpty()) {
            return;
        }
        InsertAtOnce<T> atOnce = bulk.atOnceFor(rows);
        if (database.shared()) {
            BulkStatement.Form<T> form = bulk.formFor(rows);
            run(form.postgres, form.arraysOf(rows));
        } else if (atOnce != null) {
            atOnce.run(this, rows);
        } else {
            batch(bulk.formFor(rows), rows);
        }
    }

    /**
     * Runs an update for each row, and returns the positions of those that matched. For that, its text for
     * PostgreSQL unnests the arrays {@code WITH ORDINALITY}.
     */
    public <T> BitSet matched(BulkStatement<T> bulk, List<T> rows) {
        var matched = new BitSet();
        if (rows.isEmpty()) {
            return matched;
        }
        BulkStatement.Form<T> form = bulk.formFor(rows);
        if (database.shared()) {
            list(form.postgres + " RETURNING ordinality", row -> row.getInt(1) - 1, form.arraysOf(rows))
                    .forEach(matched::set);
        } else {
            int[] changed = batch(form, rows);
            for (int i = 0; i < changed.length; i++) {
                matched.set(i, changed[i] > 0);
            }
        }
        return matched;
    }

    /** Runs an update or delete for these keys. */
    public <K> void each(KeyedStatement<K> statement, List<K> keys) {
        if (!keys.isEmpty()) {
            run(statement.text(database), statement.argument(database, keys));
        }
    }

    /** Returns what a query finds for any of the keys, in no promised order. */
    public <K, T> List<T> lookUp(KeyedStatement<K> query, List<K> keys, Row<T> reader) {
        return keys.isEmpty() ? new ArrayList<>() : list(query.text(database), reader, query.argument(database, keys));
    }

    /** Sends the statements that are held back. */
    public void flush() {
        if (!held.isEmpty()) {
            sendHeld(Statement::getUpdateCount);
        }
    }

    public void commit() {
        flush();
        call(() -> {
            connection.commit();
            return true;
        });
    }

    public void rollBack() {
        held.clear();
        heldArguments.clear();
        call(() -> {
            connection.rollback();
            return true;
        });
    }

    /** Closes the connection, which rolls back whatever is open. */
    @Override
    public void close() {
        call(() -> {
            try (connection) {
                for (PreparedStatement statement : prepared.values()) {
                    statement.close();
                }
            }
            return true;
        });
    }

    private <T> int[] batch(BulkStatement.Form<T> form, List<T> rows) {
        return call(() -> {
            PreparedStatement statement = prepare(form.sqlite);
            for (T row : rows) {
                form.bindRow(statement, row);
                statement.addBatch();
            }
            return statement.executeBatch();
        });
    }

    private <T> T send(String sql, @Nullable Object[] arguments, Outcome<T> outcome) {
        if (held.isEmpty()) {
            return call(() -> outcome.of(execute(prepare(sql), arguments)));
        }
        hold(sql, arguments);
        return sendHeld(outcome);
    }

    private void hold(String sql, @Nullable Object[] arguments) {
        held.add(sql);
        Collections.addAll(heldArguments, arguments);
    }

    /** Returns the outcome of the last statement. */
    private <T> T sendHeld(Outcome<T> outcome) {
        // The texts of trips are no fixed set, so the driver's bounded cache keeps them.
        return call(() -> {
            try (PreparedStatement trip = connection.prepareStatement(String.join(";", held))) {
                execute(trip, heldArguments.toArray());
                for (int skipped = 1; skipped < held.size(); skipped++) {
                    trip.getMoreResults();
                }
                return outcome.of(trip);
            } finally {
                held.clear();
                heldArguments.clear();
            }
        });
    }

    private static Statement execute(PreparedStatement statement, @Nullable Object[] arguments) throws SQLException {
        for (int i = 0; i < arguments.length; i++) {
            statement.setObject(i + 1, arguments[i]);
        }
        statement.execute();
        return statement;
    }

    private static <T> List<T> readAll(Statement query, Row<T> reader) throws SQLException {
        List<T> into = new ArrayList<>();
        try (ResultSet rows = query.getResultSet()) {
            while (rows.next()) {
                into.add(reader.read(rows));
            }
        }
        return into;
    }

    private PreparedStatement prepare(String sql) throws SQLException {
        PreparedStatement statement = prepared.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            prepared.put(sql, statement);
        }
        return statement;
    }

    private <T> T call(Call<T> call) {
        try {
            return call.run();
        } catch (SQLException e) {
            throw new StoreException(e, database);
        }
    }
}
