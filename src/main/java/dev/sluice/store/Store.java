package dev.sluice.store;

import dev.sluice.model.Budget;
import dev.sluice.store.db.Database;
import dev.sluice.store.db.Migrations;
import dev.sluice.store.db.ReaderPool;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.SqliteDatabase;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.CommitFeed;
import dev.sluice.store.write.Controls;
import dev.sluice.store.write.Scrubber;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Write;
import dev.sluice.store.write.Write.Persistence;
import dev.sluice.store.write.Writer;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import io.agroal.api.AgroalDataSource;
import io.smallrye.mutiny.Uni;
import java.security.SecureRandom;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * The way in to the database. Writes share a transaction with whatever else is waiting, and are answered on the
 * event loop once it is on disk, before the listeners hear of it.
 *
 * <p>A write may run more than once, so it changes nothing but the database. It may throw a {@code ApiError}, but
 * only before it has written anything. Cancelling its {@code Uni} does not take it back.
 */
public final class Store implements StoreReader, Commits, AutoCloseable {
    /** Work that is cheaper for many items at once. Returns one result for each, in order. */
    @FunctionalInterface
    public interface Batch<I, O extends @Nullable Object> {
        List<O> apply(Tx tx, List<I> items);
    }

    private final Database database;
    private final AgroalDataSource readers;
    private final long replica = new SecureRandom().nextLong(1, Long.MAX_VALUE);
    private final CommitFeed feed;
    final Writer writer;
    private final Thread writerThread;
    final @Nullable Scrubber scrubber;
    private volatile boolean closed;

    /** For use outside Quarkus, where Flyway looks for the migrations on the class path. */
    public Store(Database database, Scheduler loop) {
        this(database, loop, Flyway.configure());
    }

    /** Opens the database and brings its schema up to date. */
    public Store(Database database, Scheduler loop, Configuration migrations) {
        this(database, loop, migrations, /* ownThreads= */ true);
    }

    /** Without threads of its own, it commits and scrubs when it is given a turn, so a simulation can fix the order. */
    Store(Database database, Scheduler loop, Configuration migrations, boolean ownThreads) {
        this.database = database;

        this.readers = ReaderPool.open(database);
        Migrations.apply(database, readers, migrations);
        this.feed = read(sql -> new CommitFeed(sql, loop));
        this.writer = new Writer(database, loop, feed, replica);
        this.writerThread = new Thread(writer, "sluice-writer");
        writerThread.setDaemon(true);
        this.scrubber = database instanceof SqliteDatabase sqlite
                ? new Scrubber(writer, read(sqlite::openFile), read(sql -> SavedState.read(sql, Scrubber.OWED) != null))
                : null;
        if (ownThreads) {
            writerThread.start();
            if (scrubber != null) {
                scrubber.start();
            }
        }
    }

    @Override
    public <T extends @Nullable Object> T read(Function<Sql, T> work) {
        try (Sql sql = new Sql(database, readers::getConnection)) {
            try {
                database.beginSnapshot(sql);
                return work.apply(sql);
            } finally {
                sql.rollBack();
            }
        } catch (StoreException failure) {
            throw closed ? new ApiError(503, "Sluice is stopping. Send the request again later.") : failure;
        }
    }

    /** Writes for a caller, who gets a 503 refusal while the store cannot commit. */
    public <T extends @Nullable Object> Uni<T> write(Function<Tx, T> work) {
        return write(alone(), work);
    }

    public <I, O extends @Nullable Object> Uni<O> write(Batch<I, O> batch, I item) {
        return Uni.createFrom().emitter(caller -> writer.submit(new Write<>(batch, item, Persistence.NONE, caller)));
    }

    /**
     * Writes what must not be lost: it waits out any outage, and is applied exactly once. One that the database keeps
     * refusing is given up, which stops the process.
     */
    public <T extends @Nullable Object> Uni<T> writeUntilCommitted(Function<Tx, T> work) {
        return writeUntilCommitted(alone(), work);
    }

    public <I, O extends @Nullable Object> Uni<O> writeUntilCommitted(Batch<I, O> batch, I item) {
        return Uni.createFrom().emitter(caller -> writer.submit(new Write<>(batch, item, Persistence.VITAL, caller)));
    }

    /** The same for a caller who has another way out: a write that is given up fails, and the process goes on. */
    public <I, O extends @Nullable Object> Uni<O> writeUntilCommittedOrFail(Batch<I, O> batch, I item) {
        return Uni.createFrom().emitter(caller -> writer.submit(new Write<>(batch, item, Persistence.RETRIED, caller)));
    }

    /** The action runs on the event loop when a write of {@link #writeUntilCommitted} is given up. */
    public void onWriteGivenUp(Runnable action) {
        writer.onGivenUp = action;
    }

    /** The action runs on the writer's thread, as its last. */
    public void onWriterDeath(Consumer<Throwable> action) {
        writerThread.setUncaughtExceptionHandler((thread, fault) -> action.accept(fault));
    }

    /** A batch that no other write shares. */
    private static <T extends @Nullable Object> Batch<Function<Tx, T>, T> alone() {
        return new Batch<>() {
            @Override
            public List<T> apply(Tx tx, List<Function<Tx, T>> work) {
                return Collections.singletonList(work.get(0).apply(tx));
            }
        };
    }

    /** Emits when the text erased so far has left the embedded store's files, unless that takes long. */
    public Uni<Void> scrubbed() {
        return scrubber == null ? Uni.createFrom().voidItem() : Uni.createFrom().deferred(scrubber::scrubbed);
    }

    @Override
    public Runnable listen(Consumer<Commit> listener) {
        return feed.listeners.add(listener);
    }

    /** Tells of the balances that this replica's commits leave, on the event loop, until the returned action is run. */
    public Runnable listenToBudgets(Consumer<List<Budget>> listener) {
        return feed.balanceListeners.add(listener);
    }

    /** Looks for commits by other replicas. */
    void catchUp() {
        writer.catchUp();
    }

    @Override
    public Controls controls() {
        return feed.controls();
    }

    /** Whether the last commit succeeded. */
    public boolean healthy() {
        return writer.healthy();
    }

    /** Whether Sluice has stopped, so that whatever is still under way is expected to fail. */
    public boolean closed() {
        return closed;
    }

    /** This process among the replicas. */
    public long replica() {
        return replica;
    }

    public Database database() {
        return database;
    }

    /** Commits what is waiting, and lets go of the database. */
    @Override
    public void close() {
        try {
            if (scrubber != null) {
                scrubber.stop();
            }
            writer.stop();
            writerThread.join(10_000);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        closed = true;
        readers.close();
        database.close();
    }
}
