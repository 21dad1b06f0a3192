package dev.sluice.store.db;

import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The store's counters.
 *
 * @param forgottenEvent the last event that retention has deleted
 * @param clock the database's time, the one clock that all replicas share
 */
public record Head(long lastSeq, long lastEvent, long forgottenEvent, long revision, long epoch, long clock) {
    static final String COLUMNS = "last_seq, last_event, forgotten_event, revision, epoch";

    /** Reads it without a lock or a clock. */
    public static Head read(Sql sql) {
        return sql.one("SELECT " + COLUMNS + " FROM head", row -> of(row, 0));
    }

    static Head of(ResultSet row, long clock) throws SQLException {
        return new Head(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5), clock);
    }
}
