package dev.sluice.store.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.quarkus.runtime.annotations.RegisterForReflection;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** The store that replicas share. */
@RegisterForReflection(targets = DefaultJavaSSLFactory.class)
public final class PostgresDatabase implements Database {
    /** The channel on which a commit is announced, with the id of its replica. */
    public static final String COMMITS = "sluice_commits";

    /** Lost connections, rollbacks, full disks, shutdowns, I/O errors, lock time-outs, logins and standby servers. */
    private static final Pattern OUTAGE = Pattern.compile("(08|25|28|3D|40|53|55|57|58|XX).*");

    private final URI address;

    /** Takes {@code postgres://user:password@host:port/db}; a query holds options for the driver. */
    public PostgresDatabase(URI address) {
        this.address = address;
    }

    @Override
    public boolean shared() {
        return true;
    }

    @Override
    public Driver driver() {
        return new org.postgresql.Driver();
    }

    @Override
    public String url() {
        String authority = address.getRawAuthority();
        String query = address.getRawQuery() == null ? "" : "?" + address.getRawQuery();
        return "jdbc:postgresql://" + authority.substring(authority.lastIndexOf('@') + 1) + address.getRawPath()
                + query;
    }

    @Override
    public Properties properties() {
        var properties = new Properties();
        String authority = address.getRawAuthority();
        if (authority.contains("@")) {
            String[] login = authority.substring(0, authority.lastIndexOf('@')).split(":", 2);
            properties.setProperty("user", decode(login[0]));
            if (login.length == 2) {
                properties.setProperty("password", decode(login[1]));
            }
        }
        properties.setProperty("ApplicationName", "sluice");
        properties.setProperty("connectTimeout", "5");
        properties.setProperty("socketTimeout", "30");
        properties.setProperty("tcpKeepAlive", "true");
        // The driver finds a factory only through its own class loader, which in dev mode is not Sluice's.
        if (Objects.equals(
                org.postgresql.Driver.class.getClassLoader(), getClass().getClassLoader())) {
            properties.setProperty("socketFactory", KeepAliveSockets.class.getName());
        }
        if (verifiesByTrustStore()) {
            properties.setProperty("sslfactory", DefaultJavaSSLFactory.class.getName());
        }
        // The server's detail quotes rows, and rows hold prompts.
        properties.setProperty("logServerErrorDetail", "false");
        // A queue's tables change faster than their statistics, and every statement here has an index to use.
        properties.setProperty(
                "options",
                "-c enable_seqscan=off -c enable_bitmapscan=off -c enable_hashjoin=off -c enable_mergejoin=off"
                        + " -c enable_sort=off -c jit=off -c plan_cache_mode=force_generic_plan");
        return properties;
    }

    /**
     * Left alone, the driver trusts only a root certificate in a file. A mode that does not check the host's name is
     * left so, since anyone can get a certificate from a public authority. So is a client certificate, which only the
     * driver's own factory sends.
     */
    private boolean verifiesByTrustStore() {
        String mode = option("sslmode");
        String root = option("sslrootcert");
        Path usualRoot = Path.of(System.getProperty("user.home"), ".postgresql", "root.crt");
        return (mode == null ? "true".equals(option("ssl")) : mode.equalsIgnoreCase("verify-full"))
                && (root == null ? !Files.exists(usualRoot) : root.equals("system"))
                && option("sslkey") == null;
    }

    private @Nullable String option(String name) {
        Matcher option = Pattern.compile("[?&]" + name + "=([^&]*)").matcher(url());
        return option.find() ? option.group(1) : null;
    }

    private static String decode(String part) {
        return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
    }

    @Override
    public Map<String, String> placeholders() {
        // Room in a page lets an update leave the indexes alone.
        return Map.of(
                "key",
                "BIGINT PRIMARY KEY",
                "name",
                "TEXT COLLATE \"C\"",
                "blob",
                "BYTEA",
                "clustered",
                "",
                "updated_once",
                "WITH (fillfactor = 45)");
    }

    @Override
    public String historyTable(Sql sql) {
        String own = "sluice_schema_history";
        List<String> tables = sql.list(
                "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()", row -> row.getString(1));
        boolean taken = tables.contains(FLYWAY_HISTORY) && sql.number("""
                SELECT count(*) FROM flyway_schema_history
                WHERE installed_rank = 1 AND script NOT LIKE '%V1__tasks.sql' AND description <> ?""", Migrations.BASELINE) > 0;
        return taken || tables.contains(own) ? own : FLYWAY_HISTORY;
    }

    @Override
    public boolean isOutage(SQLException failure) {
        return failure.getSQLState() == null
                || OUTAGE.matcher(failure.getSQLState()).matches();
    }

    @Override
    public void beginSnapshot(Sql sql) {
        sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY");
    }

    @Override
    public void prepareWriter(Sql sql) {
        // A replica that freezes while it holds the head row must not stop the others for long.
        sql.execute("SET idle_in_transaction_session_timeout = '4s'");
        sql.execute("SET lock_timeout = '6s'");
        // The default method takes more time than all else that a long prompt costs. Not every server has this one.
        sql.execute("""
                SELECT set_config(name, 'lz4', false) FROM pg_settings
                WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)""");
    }

    @Override
    public Head lockHead(Sql sql, long now) {
        return sql.one(
                "SELECT " + Head.COLUMNS + ", (extract(epoch FROM clock_timestamp()) * 1000)::bigint"
                        + " FROM head FOR UPDATE",
                row -> Head.of(row, row.getLong(6)));
    }

    @Override
    public void announce(Sql sql, long replica) {
        sql.run("NOTIFY " + COMMITS + ", '" + replica + "'");
    }

    /** Ends the session of a replica that froze in mid-statement, which the server does not count as idle. */
    @Override
    public void recover(Sql sql) {
        sql.execute("""
                SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE application_name = 'sluice' AND datname = current_database() AND usename = current_user
                  AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND xact_start < now() - interval '5s'
                  AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'head'::regclass)""");
    }

    @Override
    public void close() {
        // Connections are closed by those who opened them.
    }
}
