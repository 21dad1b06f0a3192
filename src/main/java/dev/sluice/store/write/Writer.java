package dev.sluice.store.write;

import dev.sluice.store.SavedState;
import dev.sluice.store.db.Database;
import dev.sluice.store.db.Head;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.support.ApiError;
import dev.sluice.support.Fatal;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The one thread that writes. Everything that arrives during a commit goes into the next. */
public final class Writer implements Runnable {
    private static final Logger LOG = Logger.getLogger(Writer.class);
    private static final long RETRY_MS = 250;
    /** It doubles, so a faulty write is given up after about 15 seconds. */
    private static final long FIRST_FAULT_RETRY_MS = 500;

    private static final int MOST_FAULTS = 6;
    private static final int MOST_WRITES = 4096;

    /** How long a caller waits to learn whether a commit happened. After a 503 they would send the same work again. */
    private static final long LONGEST_DOUBT_MS = 10_000;

    private enum Signal {
        CATCH_UP,
        STOP
    }

    private final Database database;
    private final Scheduler loop;
    private final CommitFeed feed;
    private final long replica;
    private final BlockingQueue<Object> inbox = new LinkedBlockingQueue<>();
    /** The writes being committed. After a failure: first those whose commit went unanswered, then those to be retried. */
    private final List<Write<?, ?>> writes = new ArrayList<>();

    /** Held while the connection is in use. Fair, so that a busy writer lets the scrubber in. */
    private final Lock turns = new ReentrantLock(true);
    /** Set by a commit that erased something. */
    final AtomicBoolean erased = new AtomicBoolean();

    /** The scrubber sleeps on this while there is nothing to clear. */
    final Semaphore scrubWanted = new Semaphore(0);

    public volatile Runnable onGivenUp = () -> {};

    private @Nullable Sql connection;
    private long commits;
    /** How many of those writes were in a commit whose answer never came. */
    private int inDoubt;

    private long failingSince;
    private volatile boolean healthy = true;

    public Writer(Database database, Scheduler loop, CommitFeed feed, long replica) {
        this.database = database;
        this.loop = loop;
        this.feed = feed;
        this.replica = replica;
    }

    public void submit(Write<?, ?> write) {
        if (healthy || write.retried) {
            inbox.add(write);
        } else {
            loop.execute(() -> write.fail(unavailable()));
        }
    }

    public void catchUp() {
        inbox.add(Signal.CATCH_UP);
    }

    public void stop() {
        inbox.add(Signal.STOP);
    }

    public boolean healthy() {
        return healthy;
    }

    @Override
    public void run() {
        try {
            while (takeTurn()) {
                if (!healthy) {
                    TimeUnit.MILLISECONDS.sleep(RETRY_MS);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            disconnect();
        }
    }

    /** Whether a turn would have to wait for work. */
    public boolean idle() {
        return healthy && inbox.isEmpty();
    }

    /** Commits what has arrived, and returns whether more may come. */
    public boolean takeTurn() throws InterruptedException {
        boolean last = gather();
        turns.lock();
        try {
            turn();
        } finally {
            turns.unlock();
        }
        return !last;
    }

    /** Runs work on the writer's connection, outside any transaction. False while there is no connection. */
    boolean betweenCommits(Predicate<Sql> work) {
        turns.lock();
        try {
            return connection != null && work.test(connection);
        } finally {
            turns.unlock();
        }
    }

    /** Waits for work, and returns whether this is the last of it. */
    private boolean gather() throws InterruptedException {
        List<Object> arrived = new ArrayList<>();
        if (healthy) {
            arrived.add(inbox.take());
        }
        inbox.drainTo(arrived, MOST_WRITES);
        for (Object item : arrived) {
            if (item instanceof Write<?, ?> write) {
                writes.add(write);
            }
        }
        return arrived.contains(Signal.STOP);
    }

    private void turn() {
        try {
            Sql sql = connect();
            if (writes.isEmpty() && healthy) {
                feed.catchUp(sql, Head.read(sql));
                sql.rollBack();
                return;
            }
            commitIsolatingFaults(sql);
            if (!healthy) {
                LOG.info("The store commits again.");
                healthy = true;
                feed.repeatControls();
            }
        } catch (RuntimeException e) {
            Fatal.exitIfOutOfMemory(e);
            if (healthy) {
                LOG.errorf("The store cannot commit: %s", e.getMessage());
                StoreFaults.logUnlessOutage("The writer").accept(e);
                failingSince = loop.now();
            }
            healthy = false;
            disconnect();
            turnAwayCallers(writes.subList(inDoubt, writes.size()));
            if (loop.now() - failingSince >= LONGEST_DOUBT_MS) {
                inDoubt -= turnAwayCallers(writes.subList(0, inDoubt));
            }
        }
    }

    /** One faulty write must not take its neighbours with it, so after a fault each is tried alone. */
    private void commitIsolatingFaults(Sql sql) {
        int together = writes.size();
        do {
            List<Write<?, ?>> next = writes.subList(0, Math.min(together, writes.size()));
            try {
                commit(sql, next);
            } catch (RuntimeException fault) {
                if (inDoubt > 0 || next.isEmpty() || (fault instanceof StoreException e && e.unavailable())) {
                    throw fault;
                }
                sql.rollBack();
                if (next.size() == 1) {
                    setAside(next.remove(0), fault);
                }
                together = 1;
            }
        } while (!writes.isEmpty());
    }

    /** A fault may pass, and a retried write may hold an answer that was paid for, so it gets several tries. */
    private void setAside(Write<?, ?> faulty, Throwable fault) {
        if (faulty.retried && ++faulty.faults < MOST_FAULTS) {
            Logs.fault(LOG, "A write failed and will be tried again.", fault);
            loop.at(loop.now() + (FIRST_FAULT_RETRY_MS << (faulty.faults - 1)), () -> submit(faulty));
            return;
        }
        if (faulty.retried) {
            LOG.errorf("A write is given up after %d tries.", MOST_FAULTS);
        }
        if (faulty.vital) {
            loop.execute(onGivenUp);
        }
        loop.execute(() -> faulty.fail(fault));
    }

    private void commit(Sql sql, List<Write<?, ?>> next) {
        Head head = database.lockHead(sql, loop.now());
        // Far behind, it reads without the lock, which the other replicas need.
        while (feed.farBehind(head)) {
            sql.rollBack();
            feed.catchUp(sql, head);
            head = database.lockHead(sql, loop.now());
        }
        feed.catchUp(sql, head);

        var tx = new Tx(sql, head, feed.controls(), loop.now());
        Map<Object, List<Write<?, ?>>> batches = new LinkedHashMap<>();
        for (Write<?, ?> write : next) {
            batches.computeIfAbsent(write.batch, batch -> new ArrayList<>()).add(write);
        }
        // Callers are answered in the order in which their writes were applied.
        next.clear();
        batches.values().forEach(next::addAll);
        batches.values().forEach(peers -> peers.get(0).applyWith(peers, tx));
        Commit commit = tx.finish();
        sql.run(
                "INSERT INTO replicas (id, last_commit) VALUES (?, ?)"
                        + " ON CONFLICT (id) DO UPDATE SET last_commit = excluded.last_commit",
                replica,
                ++commits);
        if (feed.isNews(commit)) {
            database.announce(sql, replica);
        }

        if (tx.hasErased()) {
            erased.set(true);
            scrubWanted.release();
            SavedState.save(sql, Scrubber.OWED, new byte[] {'1'});
        }
        // A held statement that fails is a plain fault, so it must go before the commit is in doubt.
        sql.flush();
        inDoubt = next.size();
        sql.commit();
        inDoubt = 0;
        feed.publishBalances(tx.ledger().budgets().written());
        feed.publish(commit, tx.lastEvent(), () -> answer(next));
    }

    private void answer(List<Write<?, ?>> committed) {
        // One by one, so that the event loop can serve its connections in between.
        committed.forEach(write -> loop.execute(write::answer));
        committed.clear();
    }

    private Sql connect() {
        Sql sql = connection;
        if (sql == null) {
            sql = new Sql(database, database::connect);
            connection = sql;
            database.prepareWriter(sql);
            database.recover(sql);
            sql.commit();
        }
        if (inDoubt > 0) {
            // Once the lock is ours, the lost commit has either happened or never will.
            database.lockHead(sql, loop.now());
            if (sql.number("SELECT last_commit FROM replicas WHERE id = ?", replica) == commits) {
                answer(writes.subList(0, inDoubt));
            } else {
                turnAwayCallers(writes);
            }
            inDoubt = 0;
            sql.rollBack();
        }
        return sql;
    }

    /** Fails and removes those that are not to be retried, and returns how many. */
    private int turnAwayCallers(List<Write<?, ?>> among) {
        List<Write<?, ?>> callers =
                among.stream().filter(write -> !write.retried).toList();
        among.removeIf(write -> !write.retried);
        loop.execute(() -> callers.forEach(write -> write.fail(unavailable())));
        return callers.size();
    }

    private static ApiError unavailable() {
        return new ApiError(503, "The store cannot commit just now. Send the request again later.");
    }

    private void disconnect() {
        Sql sql = connection;
        connection = null;
        try {
            if (sql != null) {
                sql.close();
            }
        } catch (StoreException e) {
            LOG.debug("The writer's connection was broken already.", e);
        }
    }
}
