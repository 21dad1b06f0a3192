package dev.sluice.testing;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real PostgreSQL server on loopback. Use the shared one unless the test stops it. */
public final class Postgres implements AutoCloseable {
    // Kept in a field, because a logger that is collected forgets its level.
    private static final Logger SERVER_LOG = Logger.getLogger(EmbeddedPostgres.class.getName());
    private static @Nullable Postgres shared;

    private final Path folder = Scratch.folder("postgres");
    private final int port = Scratch.port();
    private final AtomicInteger databases = new AtomicInteger();
    private EmbeddedPostgres server = launch();

    /** One server for the whole run, which stops with the JVM. */
    public static synchronized Postgres shared() {
        if (shared == null) {
            shared = new Postgres();
        }
        return shared;
    }

    /** Connects to a database named as in {@code SLUICE_DATABASE_URL}. */
    public static Connection connect(String databaseUrl) throws SQLException {
        URI url = URI.create(databaseUrl);
        return DriverManager.getConnection(
                "jdbc:postgresql://" + url.getHost() + ":" + url.getPort() + url.getPath(), "postgres", "");
    }

    /** Creates an empty database and returns its {@code SLUICE_DATABASE_URL}. */
    public String newDatabase() {
        String name = "sluice_" + databases.incrementAndGet();
        try (Connection connection = server.getPostgresDatabase().getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE " + name + " ENCODING 'UTF8' TEMPLATE template0");
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        return "postgres://postgres:unchecked-password@127.0.0.1:" + port + "/" + name;
    }

    /** Starts again on the same port with the same data, stopping first if it is running. */
    public void restart() {
        close();
        server = launch();
    }

    /** The server's first process and then its children. */
    public List<ProcessHandle> processes() {
        try {
            long pid = Long.parseLong(
                    Files.readAllLines(folder.resolve("postmaster.pid")).get(0));
            ProcessHandle postmaster = ProcessHandle.of(pid).orElseThrow();
            return Stream.concat(Stream.of(postmaster), postmaster.children()).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Stops the server, cutting its connections. {@link #restart()} brings it back. */
    @Override
    public void close() {
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private EmbeddedPostgres launch() {
        SERVER_LOG.setLevel(Level.WARNING);
        try {
            return EmbeddedPostgres.builder()
                    .setPort(port)
                    .setDataDirectory(folder)
                    .setCleanDataDirectory(false)
                    .setServerConfig("synchronous_commit", "on")
                    .setPGStartupWait(Patience.LIMIT)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
