package dev.sluice.dispatch.remote;

import dev.sluice.cluster.Chore;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.model.Waiting;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.Store;
import dev.sluice.store.remote.RemoteBatch;
import dev.sluice.store.remote.RemoteBatchTable;
import dev.sluice.store.remote.RemoteLine;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.remote.RemoteLineTable.Pile;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.write.Commit;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Carries lines to one provider's Batch API, and their answers back. While there are any it makes a round at each poll:
 * it moves every batch on, drops the waiting lines that nobody wants, and sends one batch from each pile. It does one
 * thing at a time, so one file is under way at most. Lives on the event loop.
 */
public final class BatchCourier extends Chore {
    private final BatchService service;
    private final String provider;
    private final Map<Long, BatchRun> runs = new HashMap<>();

    /** By pile, the last batch made of it, so that piles take turns at a full queue. */
    private final Map<String, Long> lastBatches = new HashMap<>();

    /** Whether a task may have lost its interest in a line since the last round began. */
    private boolean tasksChanged = true;

    private int massCancels;

    /** {@code onReady} is given each task whose wait is over. */
    public BatchCourier(
            Provider provider, Store store, Scheduler loop, MemoryBudget memory, long epoch, Consumer<Task> onReady) {
        super("Sending batches to a provider", store, loop);
        this.service = new BatchService(provider, store, loop, memory, epoch, onReady);
        this.provider = provider.name();
    }

    /** By model, what keeps its batches from going on. */
    public Map<String, Waiting> troubles() {
        return service.troubles;
    }

    @Override
    protected void onCommit(Commit commit) {
        // Tasks that are erased in the middle of a mass cancel never get an event of their own.
        int cancelsBefore = massCancels;
        massCancels = commit.controls().massCancels().size();
        if (massCancels < cancelsBefore || commit.changes().stream().anyMatch(BatchCourier::concernsLines)) {
            tasksChanged = true;
            wakeBy(loop.now() + service.pollMs);
        }
    }

    private static boolean concernsLines(Commit.Change change) {
        Status status = change.event().status();
        Task task = change.task();
        boolean gaveUp = status == Status.CANCELLED || status == Status.FAILED;
        return task == null ? gaveUp : task.parked() || (gaveUp && mayHaveLines(task));
    }

    private static boolean mayHaveLines(Task task) {
        return task.spec().tier().tier() == Tier.BATCH || task.next().tier() == Tier.BATCH;
    }

    @Override
    protected Uni<Long> step() {
        boolean review = tasksChanged;
        tasksChanged = false;
        return service.read(sql -> RemoteBatchTable.of(sql, provider))
                .chain(batches -> inTurn(batches, batch -> runOf(batch).advance(batch, review)))
                .chain(() -> review ? dropUnwanted(0) : Uni.createFrom().voidItem())
                .chain(() -> Chunks.untilDone(dropTurningStandard()))
                .chain(() -> service.read(sql -> RemoteLineTable.piles(sql, provider)))
                .call(piles -> inTurn(byTurn(piles), this::send))
                .onFailure()
                .invoke(() -> tasksChanged |= review)
                .map(piles -> {
                    runs.values().removeIf(BatchRun::isOver);
                    if (piles.isEmpty() && runs.isEmpty()) {
                        service.troubles.clear();
                        lastBatches.clear();
                        return WHEN_WOKEN;
                    }
                    return loop.now() + service.pollMs;
                });
    }

    private <T> Uni<Void> inTurn(List<T> items, Function<T, Uni<Void>> work) {
        return Multi.createFrom()
                .iterable(items)
                .call(item -> epoch() == 0 ? Uni.createFrom().voidItem() : work.apply(item))
                .onItem()
                .ignoreAsUni();
    }

    private BatchRun runOf(RemoteBatch batch) {
        return runs.computeIfAbsent(batch.id(), id -> new BatchRun(service, batch));
    }

    private Uni<Void> dropUnwanted(long after) {
        return service.read(sql -> RemoteLineTable.unwanted(sql, provider, after))
                .chain(ids -> ids.isEmpty()
                        ? Uni.createFrom().voidItem()
                        : service.closeLines((tx, parked) -> parked.sift(RemoteLineTable.byIds(tx.sql(), ids)))
                                .chain(() -> dropUnwanted(ids.get(ids.size() - 1))));
    }

    private Uni<Boolean> dropTurningStandard() {
        return service.read(sql -> RemoteLineTable.turningStandard(sql, provider, loop.now()))
                .chain(due -> due.isEmpty()
                        ? Uni.createFrom().item(false)
                        : service.closeLines((tx, parked) -> {
                            parked.sift(RemoteLineTable.turningStandard(tx.sql(), provider, tx.now()));
                            return true;
                        }));
    }

    private List<Pile> byTurn(List<Pile> piles) {
        lastBatches.keySet().retainAll(piles.stream().map(Pile::key).toList());
        return piles.stream()
                .sorted(Comparator.comparing(pile -> lastBatches.getOrDefault(pile.key(), 0L)))
                .toList();
    }

    private Uni<Void> send(Pile pile) {
        RemoteLine first = pile.first();
        String model = first.content().entry().model();
        long enqueued =
                runs.values().stream().mapToLong(run -> run.enqueuedAt(model)).sum();
        BatchQueue queue = service.queueOf(model);
        long room = queue.room(enqueued, first.tokens(), loop.now());
        QueueSettings settings =
                store.controls().queues().get(first.content().entry().queue());
        if (room < 0 || (settings != null && settings.paused())) {
            return Uni.createFrom().voidItem();
        }
        return new BatchFile(service, pile, room, queue.mostLines()).gather().chain(file -> {
            RemoteBatch batch = file.batch();
            if (batch == null) {
                return Uni.createFrom().voidItem();
            }
            lastBatches.put(pile.key(), batch.id());
            return runOf(batch).submit(file, enqueued);
        });
    }
}
