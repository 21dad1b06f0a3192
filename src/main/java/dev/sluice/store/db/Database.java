package dev.sluice.store.db;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;

/** What differs between SQLite and PostgreSQL. */
public sealed interface Database permits SqliteDatabase, PostgresDatabase {
    String FLYWAY_HISTORY = "flyway_schema_history";

    /** Whether other replicas may use it too. */
    boolean shared();

    Driver driver();

    String url();

    Properties properties();

    /** The column types that the migrations leave open. */
    Map<String, String> placeholders();

    /** Where Flyway lists the migrations: in its usual table, unless another application got there first. */
    default String historyTable(Sql sql) {
        return FLYWAY_HISTORY;
    }

    boolean isOutage(SQLException failure);

    /** Makes the rest of a reader's transaction see one moment. */
    void beginSnapshot(Sql sql);

    /** Tunes the connection that writes. */
    void prepareWriter(Sql sql);

    /** Reads the head row and keeps other writers out until the transaction ends. */
    Head lockHead(Sql sql, long now);

    /** Tells other replicas of the transaction once it commits. */
    void announce(Sql sql, long replica);

    /** Clears the way for the writer's next try after a failure. */
    void recover(Sql sql);

    void close();

    default Connection connect() throws SQLException {
        return driver().connect(url(), properties());
    }
}
