package dev.sluice.store.db;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.sqlite.JDBC;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteOpenMode;

/** The embedded store: one folder, which one process holds. */
public final class SqliteDatabase implements Database {
    private static final int BUSY_MS = 5000;

    private final Path folder;
    private final FileChannel lock;
    private @Nullable DatabaseFile file;

    private SqliteDatabase(Path folder, FileChannel lock) {
        this.folder = folder;
        this.lock = lock;
    }

    /** A store in a temporary folder that is deleted at exit. */
    public static SqliteDatabase throwAway() throws IOException {
        Path folder = Files.createTempDirectory("sluice-demo-");
        // Deleted in reverse order, so the folder goes last.
        for (String file : List.of("", "sluice.lock", "sluice.db", "sluice.db-wal", "sluice.db-shm")) {
            folder.resolve(file).toFile().deleteOnExit();
        }
        return open(folder);
    }

    public static SqliteDatabase open(Path folder) throws IOException {
        Files.createDirectories(folder);
        FileChannel lock = FileChannel.open(folder.resolve("sluice.lock"), CREATE, WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new IOException("another Sluice is using it");
        }
        return new SqliteDatabase(folder, lock);
    }

    @Override
    public boolean shared() {
        return false;
    }

    @Override
    public Driver driver() {
        return new JDBC();
    }

    @Override
    public String url() {
        return "jdbc:sqlite:" + folder.resolve("sluice.db").toUri();
    }

    @Override
    public Properties properties() {
        var config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.setTempStore(SQLiteConfig.TempStore.MEMORY);
        config.setBusyTimeout(BUSY_MS);
        // The driver already lets one thread at a time into a connection.
        config.setOpenMode(SQLiteOpenMode.NOMUTEX);
        config.setGetGeneratedKeys(false);
        return config.toProperties();
    }

    @Override
    public Map<String, String> placeholders() {
        return Map.of(
                "key",
                "INTEGER PRIMARY KEY",
                "name",
                "TEXT",
                "blob",
                "BLOB",
                "clustered",
                "WITHOUT ROWID",
                "updated_once",
                "");
    }

    @Override
    public boolean isOutage(SQLException failure) {
        return !EnumSet.of(
                        SQLiteErrorCode.SQLITE_ERROR,
                        SQLiteErrorCode.SQLITE_CONSTRAINT,
                        SQLiteErrorCode.SQLITE_MISMATCH,
                        SQLiteErrorCode.SQLITE_TOOBIG,
                        SQLiteErrorCode.SQLITE_RANGE,
                        SQLiteErrorCode.SQLITE_OK)
                .contains(SQLiteErrorCode.getErrorCode(failure.getErrorCode()));
    }

    @Override
    public void beginSnapshot(Sql sql) {
        // A transaction on a write-ahead log is a snapshot already.
    }

    @Override
    public void prepareWriter(Sql sql) {
        sql.execute("PRAGMA cache_size = -8000");
        // A page that many commits touch is copied to the database once per checkpoint.
        sql.execute("PRAGMA wal_autocheckpoint = 8000");
        sql.execute("PRAGMA journal_size_limit = 67108864");
        sql.execute("PRAGMA secure_delete = ON");
    }

    /** Copies the write-ahead log into the database and cuts it to nothing, unless a reader keeps hold of it. */
    public static boolean emptyLog(Sql sql) {
        sql.execute("PRAGMA busy_timeout = 20");
        try {
            return sql.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
        } finally {
            sql.execute("PRAGMA busy_timeout = " + BUSY_MS);
        }
    }

    /** Opens the database's file, until {@link #close}. */
    public DatabaseFile openFile(Sql sql) {
        try {
            file = new DatabaseFile(folder.resolve("sluice.db"), (int) sql.number("PRAGMA page_size"));
            return file;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Head lockHead(Sql sql, long now) {
        // The folder's lock and the one writer thread keep everyone else out.
        return sql.one("SELECT " + Head.COLUMNS + " FROM head", row -> Head.of(row, now));
    }

    @Override
    public void announce(Sql sql, long replica) {
        // There is nobody to tell.
    }

    @Override
    public void recover(Sql sql) {
        // Nothing outlives a closed connection.
    }

    @Override
    public void close() {
        try (lock) {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
