package dev.sluice.store;

import static dev.sluice.testing.Background.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.SteppedStore;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;

/** A PostgreSQL database in which something else already has tables. */
class OccupiedDatabaseTest {
    private final String url = Postgres.shared().newDatabase();

    @Test
    void anUnrelatedTableIsLeftAlone() throws SQLException {
        number("CREATE TABLE invoices AS SELECT 7 AS total");

        keepsATaskAcrossARestart(url);

        assertThat(number("SELECT total FROM invoices")).isEqualTo(7);
    }

    @Test
    void replicasThatStartTogetherBesideATableMigrateOnce() throws SQLException {
        number("CREATE TABLE invoices (total INT)");

        Stream.generate(() -> inBackground(() -> new SteppedStore(new PostgresDatabase(URI.create(url)))))
                .limit(3)
                .toList()
                .forEach(replica -> replica.join().close());

        assertThat(number("SELECT count(*) FROM head")).isOne();
    }

    @Test
    void anotherApplicationsFlywayHistoryIsLeftAlone() throws SQLException {
        Flyway.configure()
                .dataSource(new PostgresDatabase(URI.create(url)).url(), "postgres", "")
                .baselineVersion("2")
                .load()
                .baseline();

        keepsATaskAcrossARestart(url);

        assertThat(number("SELECT count(*) FROM flyway_schema_history")).isOne();
    }

    @Test
    void aClashingTableIsNamedAndASchemaOfItsOwnAvoidsIt() throws SQLException {
        number("CREATE TABLE files (path TEXT); CREATE SCHEMA llm");

        assertThatThrownBy(() -> new SteppedStore(new PostgresDatabase(URI.create(url))).close())
                .hasMessageContainingAll("\"files\"", "currentSchema");
        assertThat(number("SELECT count(*) FROM pg_tables WHERE tablename = 'tasks'"))
                .as("tables left behind")
                .isZero();

        keepsATaskAcrossARestart(url + "?currentSchema=llm");
        assertThat(number("SELECT count(*) FROM llm.tasks")).isOne();
    }

    private static void keepsATaskAcrossARestart(String url) {
        try (var first = new SteppedStore(new PostgresDatabase(URI.create(url)))) {
            first.write(tx -> SteppedStore.add(tx, "group", "Hello", null));
        }
        try (var second = new SteppedStore(new PostgresDatabase(URI.create(url)))) {
            assertThat(second.number("SELECT count(*) FROM tasks")).isOne();
        }
    }

    /** Runs the statement, and returns its first value if it is a query. */
    private long number(String sql) throws SQLException {
        try (Connection connection = Postgres.connect(url);
                Statement statement = connection.createStatement()) {
            if (!statement.execute(sql)) {
                return 0;
            }
            ResultSet row = statement.getResultSet();
            row.next();
            return row.getLong(1);
        }
    }
}
