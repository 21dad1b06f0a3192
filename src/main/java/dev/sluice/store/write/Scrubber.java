package dev.sluice.store.write;

import dev.sluice.store.SavedState;
import dev.sluice.store.db.DatabaseFile;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.SqliteDatabase;
import dev.sluice.store.db.StoreException;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jboss.logging.Logger;

/**
 * Removes from SQLite's files what {@code secure_delete} leaves of erased text: the write-ahead log, and the leftovers
 * that {@link DatabaseFile} finds. It reads on a thread of its own, and holds up the writer only to empty the log and
 * blank a few pages. The leftovers are old copies of rows, which stay in the unused middle of a page that was repacked.
 */
public final class Scrubber {
    /** Names the saved state that exists from an erasure until it is scrubbed, so that a restart still scrubs. */
    public static final String OWED = "unscrubbed";

    private static final Logger LOG = Logger.getLogger(Scrubber.class);
    /** A pass reads the whole file, so callers wait for one only while the file is small. */
    private static final long AWAITED_BYTES = 64 << 20;

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);
    private static final int READ_BYTES = 1 << 20;
    private static final int PAGES_AT_ONCE = 256;
    private static final long LEAST_REST_MS = 1000;
    /** Passes that nobody waits for take a twentieth of the time. */
    private static final int REST_PER_WORK = 19;

    private final Writer writer;
    private final DatabaseFile file;
    private final Thread thread = new Thread(this::run, "sluice-scrubber");
    private final Semaphore hurry = new Semaphore(0);
    private final AtomicReference<CompletableFuture<Void>> nextPass = new AtomicReference<>(new CompletableFuture<>());

    private boolean passFailed;

    /** {@code owed} is whether an earlier process left erased text behind. */
    public Scrubber(Writer writer, DatabaseFile file, boolean owed) {
        this.writer = writer;
        this.file = file;
        writer.erased.set(owed);
        thread.setDaemon(true);
    }

    public void start() {
        thread.start();
    }

    /** Emits once what was erased before is gone from the files, or at once if that takes long. */
    public Uni<Void> scrubbed() {
        if (file.bytes() > AWAITED_BYTES) {
            return Uni.createFrom().voidItem();
        }
        CompletableFuture<Void> pass = Objects.requireNonNull(nextPass.get()).copy();
        hurry.release();
        writer.scrubWanted.release();
        return Uni.createFrom()
                .completionStage(pass)
                .ifNoItem()
                .after(LONGEST_WAIT)
                .recoverWithItem((Void) null);
    }

    private void run() {
        try {
            while (true) {
                writer.scrubWanted.drainPermits();
                long began = System.nanoTime();
                takeTurn();
                long workMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
                if (hurry.tryAcquire(Math.max(LEAST_REST_MS, REST_PER_WORK * workMs), TimeUnit.MILLISECONDS)) {
                    hurry.drainPermits();
                }
                if (!passFailed) {
                    writer.scrubWanted.acquire();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Makes a pass if one is owed, and answers those who wait for it. */
    public void takeTurn() throws InterruptedException {
        CompletableFuture<Void> pass = nextPass.getAndSet(new CompletableFuture<>());
        passFailed = (writer.erased.getAndSet(false) || passFailed) && !tryPass();
        pass.complete(null);
    }

    private boolean tryPass() throws InterruptedException {
        try {
            pass();
            writer.betweenCommits(this::markScrubbed);
            return true;
        } catch (IOException | UncheckedIOException | StoreException e) {
            LOG.warnf("Erased text could not be cleared from the store's files yet: %s", e.getMessage());
            return false;
        }
    }

    private boolean markScrubbed(Sql sql) {
        if (!writer.erased.get()) {
            SavedState.delete(sql, OWED);
            sql.commit();
        }
        return true;
    }

    private void pass() throws IOException, InterruptedException {
        withEmptyLog(List.of());
        long fileBytes = file.bytes();
        byte[] buffer = new byte[READ_BYTES];
        List<Long> pages = new ArrayList<>();
        for (long offset = 0; offset < fileBytes; offset += READ_BYTES) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            pages.addAll(file.findLeftovers(offset, buffer));
            if (pages.size() >= PAGES_AT_ONCE || (!pages.isEmpty() && offset + READ_BYTES >= fileBytes)) {
                withEmptyLog(pages);
                file.sync();
                pages.clear();
            }
        }
    }

    /** Empties the log and then blanks the gaps of these pages. A reader of the log makes it wait, but not the writer. */
    private void withEmptyLog(List<Long> pages) throws InterruptedException {
        long pauseMs = 10;
        while (!writer.betweenCommits(sql -> SqliteDatabase.emptyLog(sql) && wipe(sql, pages))) {
            Thread.sleep(pauseMs);
            pauseMs = Math.min(2 * pauseMs, LEAST_REST_MS);
        }
    }

    private boolean wipe(Sql sql, List<Long> pages) {
        if (!pages.isEmpty()) {
            // The writer would otherwise bring the leftovers back from its cache.
            sql.execute("PRAGMA shrink_memory");
            try {
                file.wipe(pages);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return true;
    }

    public void stop() throws InterruptedException {
        thread.interrupt();
        thread.join();
    }
}
