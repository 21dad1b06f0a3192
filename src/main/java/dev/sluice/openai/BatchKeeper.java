package dev.sluice.openai;

import dev.sluice.cluster.Leadership;
import dev.sluice.provider.Providers;
import dev.sluice.store.BatchTable;
import dev.sluice.store.Commit;
import dev.sluice.store.FileTable;
import dev.sluice.store.Sql;
import dev.sluice.store.Store;
import dev.sluice.store.StoredBatch;
import dev.sluice.store.TaskPages;
import dev.sluice.store.Tx;
import dev.sluice.task.Alarm;
import dev.sluice.task.Logs;
import dev.sluice.task.NumberedIds;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Status;
import dev.sluice.task.Task;
import dev.sluice.task.Threads;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jboss.logging.Logger;

/**
 * Moves batches on, and expires them and files. It looks when the controls change, when a batch's task finishes and
 * at the next expiry, so it never polls. Lives on the engine's thread.
 */
@Singleton
public final class BatchKeeper implements Leadership.Duty {
    private static final Logger LOG = Logger.getLogger(BatchKeeper.class);
    private static final double HEAP_SHARE = 0.25;
    private static final int MOST_AT_ONCE = 3;

    /** Lets many commits share one look. */
    private static final long GATHER_MS = 100;

    private static final long AFTER_FAULT_MS = 5000;

    private record Agenda(List<StoredBatch> ripe, long nextExpiry) {}

    private final Store store;
    private final Scheduler engine;
    private final Providers providers;
    private final Alarm alarm;
    private final Executor threads = Threads.upTo(Threads.fileReaders(HEAP_SHARE, 1, MOST_AT_ONCE), "sluice-batch");
    private final Set<String> inHand = new HashSet<>();
    private long epoch;
    private long revision;

    BatchKeeper(Store store, Providers providers) {
        this.store = store;
        this.engine = store.engine();
        this.providers = providers;
        this.alarm = new Alarm(engine, this::look);
        store.listen(this::onCommit);
    }

    @Override
    public void begin(long newEpoch) {
        epoch = newEpoch;
        lookIn(0);
    }

    @Override
    public void end() {
        epoch = 0;
        alarm.cancel();
    }

    private void onCommit(Commit commit) {
        if (commit.controls().revision() != revision
                || commit.changes().stream()
                        .map(Commit.Change::event)
                        .anyMatch(event -> event.status().finished() && NumberedIds.BATCH.matches(event.group()))) {
            revision = commit.controls().revision();
            lookIn(GATHER_MS);
        }
    }

    private void lookIn(long millis) {
        if (epoch != 0) {
            alarm.ringBy(engine.now() + millis);
        }
    }

    private void look() {
        store.query(sql -> new Agenda(
                        BatchTable.ripe(sql), Math.min(BatchTable.nextExpiry(sql), FileTable.nextExpiry(sql))))
                .call(agenda -> agenda.nextExpiry() <= engine.now()
                        ? store.write(BatchKeeper::expire)
                        : Uni.createFrom().voidItem())
                .emitOn(engine)
                .subscribe()
                .with(this::follow, storeAway -> lookIn(AFTER_FAULT_MS));
    }

    private void follow(Agenda agenda) {
        if (epoch == 0) {
            return;
        }
        alarm.ringBy(agenda.nextExpiry());
        for (StoredBatch batch : agenda.ripe()) {
            // A mass cancel counts tasks before it reaches their rows. Its end leads here again.
            boolean settled = store.controls().sweeps().stream()
                    .noneMatch(sweep -> sweep.scope().overlaps(batch.tasks()));
            if (settled && inHand.add(batch.id())) {
                long term = epoch;
                threads.execute(() -> work(batch.id(), term));
            }
        }
    }

    private void work(String id, long term) {
        long pauseMs = AFTER_FAULT_MS;
        try {
            // Read again, since the batch may have moved on while it waited for a thread.
            for (StoredBatch batch : store.read(sql -> BatchTable.ripe(sql, id))) {
                new BatchWork(store, providers, term, batch).run();
            }
            pauseMs = 0;
        } catch (Refusal refusal) {
            LOG.debugf("Work on %s will be done again: %s", id, refusal.detail());
        } catch (IOException | RuntimeException fault) {
            Logs.fault(LOG, "Work on " + id + " failed, and will be done again.", fault);
        } finally {
            long free = engine.now() + pauseMs;
            engine.execute(() -> engine.at(free, () -> {
                inHand.remove(id);
                lookIn(0);
            }));
        }
    }

    /** One batch at a time, since stopping one is a chunk of work. */
    static int expire(Tx tx) {
        for (StoredBatch batch : BatchTable.overdue(tx.sql(), tx.now(), 1)) {
            long renewed = batch.order().window().equals(BatchOrders.USUAL_WINDOW)
                    ? lastAnswer(tx.sql(), batch) + BatchOrders.windowMs(BatchOrders.USUAL_WINDOW)
                    : 0;
            if (renewed > tx.now()) {
                BatchTable.extend(tx, batch.id(), renewed);
            } else {
                BatchTable.expire(tx, batch);
            }
        }
        return FileTable.deleteExpired(tx);
    }

    private static long lastAnswer(Sql sql, StoredBatch batch) {
        TaskPages.Order latest = TaskPages.Order.LATEST_FINISHED;
        return TaskPages.page(sql, batch.tasks(), List.of(Status.COMPLETED), latest, latest.start(), 1).stream()
                .mapToLong(Task::finishedAt)
                .sum();
    }
}
