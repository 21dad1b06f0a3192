package dev.sluice.store.db;

import java.sql.SQLException;

/** A failed statement or connection. */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean unavailable;

    StoreException(SQLException cause, Database database) {
        super(cause.getMessage(), cause);
        this.unavailable = database.isOutage(cause);
    }

    /** Whether the database is at fault and not the statement, so that the same work may succeed later. */
    public boolean unavailable() {
        return unavailable;
    }
}
