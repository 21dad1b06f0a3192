package dev.sluice.batch;

import dev.sluice.cluster.Chore;
import dev.sluice.model.Event;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.Providers;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.db.Sql;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import dev.sluice.support.Threads;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jboss.logging.Logger;

/**
 * Advances batches, and expires batches and files. It looks at the store when the controls change, when a batch's last
 * task may have finished and at the next expiry, so it never polls. Lives on the event loop.
 */
@Singleton
public final class BatchKeeper extends Chore {
    private static final Logger LOG = Logger.getLogger(BatchKeeper.class);
    private static final int MOST_AT_ONCE = 3;

    private record Agenda(List<StoredBatch> ripe, Map<String, Long> activeTasks, long nextExpiry) {
        static Agenda read(Sql sql) {
            return new Agenda(
                    BatchTable.ripe(sql),
                    BatchTable.activeTasks(sql),
                    Math.min(BatchTable.nextExpiry(sql), FileTable.nextExpiry(sql)));
        }
    }

    private final MemoryBudget memory;
    private final Providers providers;

    private final Executor threads;
    private final Set<String> inHand = new HashSet<>();
    /** By batch, the tasks that have finished since the last look began. */
    private final Map<String, Long> finished = new HashMap<>();
    /** By batch, the tasks that the last look found active. */
    private Map<String, Long> active = Map.of();

    private long revision;
    private boolean looking;

    BatchKeeper(Store store, Scheduler loop, MemoryBudget memory, Providers providers) {
        super("Looking at batches", store, loop);
        this.memory = memory;

        this.providers = providers;
        this.threads = Threads.upTo(memory.fileReaders(1, MOST_AT_ONCE), "sluice-batch");
    }

    @Override
    protected void onCommit(Commit commit) {
        for (Commit.Change change : commit.changes()) {
            Event event = change.event();
            // A look that is under way may find a new batch, so until it ends every group is counted.
            if (event.status().finished() && (looking || active.containsKey(event.group()))) {
                finished.merge(event.group(), 1L, Long::sum);
            }
        }
        if (commit.controls().revision() != revision || anyMayBeDone()) {
            revision = commit.controls().revision();
            wakeBy(AT_ONCE);
        }
    }

    private boolean anyMayBeDone() {
        return finished.entrySet().stream()
                .anyMatch(batch -> batch.getValue() >= active.getOrDefault(batch.getKey(), Long.MAX_VALUE));
    }

    @Override
    protected Uni<Long> step() {
        looking = true;
        finished.clear();
        return store.query(Agenda::read)
                .call(agenda -> agenda.nextExpiry() <= loop.now()
                        ? store.write(BatchKeeper::expire)
                        : Uni.createFrom().voidItem())
                .emitOn(loop)
                .eventually(() -> {
                    looking = false;
                })
                .map(this::follow);
    }

    /** Hands out the batches that can move on, and returns the time of the next look. */
    private long follow(Agenda agenda) {
        long epoch = epoch();
        if (epoch == 0) {
            return WHEN_WOKEN;
        }
        active = agenda.activeTasks();
        finished.keySet().retainAll(active.keySet());

        for (StoredBatch batch : agenda.ripe()) {
            // A mass cancel changes the counts before the rows. Its end changes the controls, which prompts a new look.
            boolean settled = store.controls().massCancels().stream()
                    .noneMatch(cancel -> cancel.scope().overlaps(batch.tasks()));
            if (settled && inHand.add(batch.id())) {
                threads.execute(() -> work(batch.id(), epoch));
            }
        }
        return anyMayBeDone() ? AT_ONCE : agenda.nextExpiry();
    }

    private void work(String id, long epoch) {
        long pauseMs = AFTER_FAULT_MS;
        try (MemoryBudget.Claim claim = memory.claim(Use.FILES)) {
            claim.set(MemoryBudget.FILE_READER_BYTES);
            // Read again, since the batch may have moved on while it waited for a thread.
            for (StoredBatch batch : store.read(sql -> BatchTable.ripe(sql, id))) {
                new BatchWork(store, providers, epoch, batch).run();
            }
            pauseMs = 0;
        } catch (ApiError refusal) {
            LOG.debugf("Work on %s will be done again: %s", id, refusal.detail());
        } catch (IOException | RuntimeException fault) {
            Logs.fault(LOG, "Work on " + id + " failed, and will be done again.", fault);
        } finally {
            long free = loop.now() + pauseMs;
            loop.execute(() -> loop.at(free, () -> {
                inHand.remove(id);
                wakeBy(AT_ONCE);
            }));
        }
    }

    /** One batch at a time, which keeps the commit short. */
    private static int expire(Tx tx) {
        for (StoredBatch batch : BatchTable.overdue(tx.sql(), tx.now(), 1)) {
            long renewed =
                    batch.spec().window().equals(BatchSpecParser.USUAL_WINDOW) ? renewedUntil(tx.sql(), batch) : 0;
            if (renewed > tx.now()) {
                BatchTable.extend(tx, batch.id(), renewed);
            } else {
                BatchTable.expire(tx, batch);
            }
        }
        return FileTable.deleteExpired(tx);
    }

    /** A provider's batch has a window of its own, which begins later, and its answers come only at the end. */
    private static long renewedUntil(Sql sql, StoredBatch batch) {
        long window = BatchSpecParser.windowMs(BatchSpecParser.USUAL_WINDOW);
        return RemoteLineTable.anyOpenIn(sql, batch.id())
                ? Math.max(batch.createdAt(), lastAnswer(sql, batch)) + 2 * window
                : lastAnswer(sql, batch) + window;
    }

    private static long lastAnswer(Sql sql, StoredBatch batch) {
        TaskPages.Order latest = TaskPages.Order.LATEST_FINISHED;
        return TaskPages.page(sql, batch.tasks(), List.of(Status.COMPLETED), latest, latest.start(), 1).stream()
                .mapToLong(Task::finishedAt)
                .sum();
    }
}
