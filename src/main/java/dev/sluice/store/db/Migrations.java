package dev.sluice.store.db;

import io.quarkus.runtime.util.ExceptionUtil;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.CoreErrorCode;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.configuration.Configuration;

/** Brings a database's schema up to date. Flyway's lock lets one of several replicas do it. */
public final class Migrations {
    /** The first row of a history that began beside other tables. */
    static final String BASELINE = "Before Sluice";

    private static final String DUPLICATE_TABLE = "42P07";

    private Migrations() {}

    /** {@code found} says where the migrations are. Those that have been released never change. */
    public static void apply(Database database, DataSource source, Configuration found) {
        Flyway flyway = Flyway.configure()
                .dataSource(source)
                .placeholders(database.placeholders())
                .resourceProvider(found.getResourceProvider())
                .javaMigrationClassProvider(found.getJavaMigrationClassProvider())
                // An older Sluice must not write to a schema that it does not know.
                .ignoreMigrationPatterns(new String[0])
                .table(historyTable(database, source))
                .baselineVersion("0")
                .baselineDescription(BASELINE)
                // One transaction, so that a start that fails leaves no tables behind.
                .group(true)
                .load();
        try {
            migrate(flyway);
        } catch (FlywayException e) {
            if (ExceptionUtil.getRootCause(e) instanceof SQLException cause
                    && DUPLICATE_TABLE.equals(cause.getSQLState())) {
                throw new FlywayException("a name that Sluice needs is taken (" + cause.getMessage()
                        + "). Give Sluice a database of its own, or create a schema and add ?currentSchema=NAME.");
            }
            throw e;
        }
    }

    /** Flyway's own {@code baselineOnMigrate} could take another replica's new history for a stranger's table. */
    private static void migrate(Flyway flyway) {
        try {
            flyway.migrate();
        } catch (FlywayException e) {
            if (e.getErrorCode() != CoreErrorCode.NON_EMPTY_SCHEMA_WITHOUT_SCHEMA_HISTORY_TABLE) {
                throw e;
            }
            flyway.baseline();
            flyway.migrate();
        }
    }

    private static String historyTable(Database database, DataSource source) {
        try (Sql sql = new Sql(database, source::getConnection)) {
            String table = database.historyTable(sql);
            sql.rollBack();
            return table;
        }
    }
}
