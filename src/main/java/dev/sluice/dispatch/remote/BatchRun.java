package dev.sluice.dispatch.remote;

import dev.sluice.provider.transport.BatchApi;
import dev.sluice.provider.transport.BatchRefusal;
import dev.sluice.provider.wire.BatchFormat.Objection;
import dev.sluice.provider.wire.BatchFormat.Status;
import dev.sluice.store.remote.RemoteBatch;
import dev.sluice.store.remote.RemoteBatchTable;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.remote.RemoteLineTable.Part;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The life of one batch at a provider. Its row says where it stands, so any dispatcher can go on from there.
 *
 * <pre>
 * The row has    The provider may have   Next
 * only its mark  the file                end it
 * input_file     the batch               look for it; failing that, delete the file, look once more, and end it
 * remote_id      answers                 poll; at the provider's last word, settle every line that it ran, and end it
 * ended          files                   put the lines that are left back on their piles, and delete the files
 * </pre>
 *
 * Creating is not idempotent, so it is tried once for a row, and no line leaves a row that has not ended.
 */
final class BatchRun {
    /** How long a batch may take to appear in the provider's list. */
    private static final int POLLS_IN_DOUBT = 10;

    /** A batch is visible only to its own account, so a 404 may only mean that the key has changed. */
    private static final long PATIENCE_MS = Duration.ofDays(7).toMillis();

    /** Cancelling costs the other lines their place in the provider's queue, so it takes one unwanted line in so many. */
    private static final int CANCEL_AT_ONE_IN = 10;

    private final BatchService service;
    private final BatchApi api;
    private final BatchQueue queue;

    private RemoteBatch batch;
    private long enqueuedAhead;
    private long inDoubtSince;
    private long cancelAt = Scheduler.NEVER;
    private boolean reviewed;
    private int failures;
    private long nextTryAt;
    private boolean over;

    BatchRun(BatchService service, RemoteBatch batch) {
        this.service = service;
        this.api = service.api;
        this.queue = service.queueOf(batch.model());
        this.batch = batch;
    }

    boolean isOver() {
        return over;
    }

    /** The tokens that it may hold in this model's queue. */
    long enqueuedAt(String model) {
        return batch.ended() || !batch.model().equals(model) ? 0 : batch.tokens();
    }

    /** Never fails. {@code enqueued} is what the model's queue holds besides. */
    Uni<Void> submit(BatchFile file, long enqueued) {
        enqueuedAhead = enqueued;
        return guarded(file.upload()
                .onFailure(BatchRefusal.class)
                .invoke(refusal -> {
                    queue.pause(service.loop.now());
                    if (refusal.status() == 413) {
                        queue.refused(batch.lines());
                    }
                })
                .call(this::record)
                .chain(this::create));
    }

    /** A dispatcher that has taken over may have looked for the file before it was there, and would never delete it. */
    private Uni<Void> record(String inputFile) {
        return follow(service.write(tx -> RemoteBatchTable.uploaded(tx.sql(), batch, inputFile)))
                .onFailure()
                .call(() -> api.delete(inputFile).onFailure().recoverWithNull());
    }

    private Uni<Void> create(String inputFile) {
        return api.create(inputFile, batch.endpoint(), batch.mark())
                .onItemOrFailure()
                .transformToUni((id, failure) -> {
                    if (failure == null) {
                        return adopt(id);
                    } else if (failure instanceof BatchRefusal refusal && BatchRefusal.isCertain(refusal)) {
                        return results()
                                .refused(refusal.status(), List.of(new Objection(0, refusal.body())))
                                .chain(() -> end(null, null));
                    }
                    queue.pause(service.loop.now());
                    return Uni.createFrom().failure(failure);
                });
    }

    private Uni<Void> adopt(String remoteId) {
        return follow(service.write(tx -> RemoteBatchTable.created(tx.sql(), batch, remoteId)));
    }

    /** Never fails, so that one batch's trouble holds up no other. */
    Uni<Void> advance(RemoteBatch stored, boolean tasksChanged) {
        batch = stored;
        reviewed &= !tasksChanged;
        if (service.loop.now() < nextTryAt) {
            return Uni.createFrom().voidItem();
        }
        String inputFile = batch.inputFile();
        String remoteId = batch.remoteId();
        if (batch.ended()) {
            return guarded(clearAway());
        } else if (inputFile == null) {
            return guarded(end(null, null));
        }
        return guarded((remoteId == null ? resolveDoubt(inputFile) : poll(remoteId))
                .onFailure(failure -> BatchRefusal.isGone(failure) && outOfPatience() && !batch.ended())
                .recoverWithUni(() -> results().lost().chain(() -> end(null, null))));
    }

    /** Deleting the file first means that a create which is still on its way can only fail. */
    private Uni<Void> resolveDoubt(String inputFile) {
        long now = service.loop.now();
        inDoubtSince = inDoubtSince == 0 ? now : inDoubtSince;
        Uni<@Nullable String> look = api.findBatch(batch.mark(), inputFile, batch.createdAt());
        return look.chain(found -> {
            if (found != null) {
                return adopt(found);
            }
            return now - inDoubtSince < POLLS_IN_DOUBT * service.pollMs
                    ? Uni.createFrom().voidItem()
                    : api.delete(inputFile)
                            .chain(() -> api.findBatch(batch.mark(), inputFile, batch.createdAt()))
                            .chain(late -> late == null ? end(null, null) : adopt(late));
        });
    }

    private Uni<Void> poll(String remoteId) {
        return api.status(remoteId).chain(status -> {
            if (status.isFinal()) {
                return collect(status);
            } else if (failures > 0 || status.state().equals("in_progress")) {
                service.troubles.remove(batch.askedModel());
            }
            return review().chain(() -> status.mayBeCancelled() && cancelAt <= service.loop.now()
                    ? api.cancel(remoteId)
                    : Uni.createFrom().voidItem());
        });
    }

    /** Works out when the batch is to be cancelled, if its tasks may have changed. */
    private Uni<Void> review() {
        if (reviewed) {
            return Uni.createFrom().voidItem();
        }
        return service.read(sql -> RemoteLineTable.partsOf(sql, batch.id()))
                .invoke(parts -> {
                    reviewed = true;
                    // A batch of Sluice's own API that is being stopped waits for this one's last word.
                    Set<String> stopping = service.store.controls().closedGroups();
                    boolean unwanted = parts.stream().anyMatch(part -> stopping.contains(part.group()))
                            || CANCEL_AT_ONE_IN
                                            * parts.stream()
                                                    .mapToLong(Part::unwanted)
                                                    .sum()
                                    >= batch.lines();
                    cancelAt = unwanted
                            ? 0
                            : parts.stream()
                                    .mapToLong(Part::standardAfter)
                                    .filter(time -> time > 0)
                                    .min()
                                    .orElse(Scheduler.NEVER);
                })
                .replaceWithVoid();
    }

    /** Any final state may have results. */
    private Uni<Void> collect(Status status) {
        BatchResults results = results();
        return results.read(status)
                .onFailure(failure -> BatchRefusal.isGone(failure) && outOfPatience())
                .recoverWithUni(results::lost)
                .chain(() -> end(status.outputFile(), status.errorFile()));
    }

    private BatchResults results() {
        return new BatchResults(service, batch, enqueuedAhead);
    }

    private Uni<Void> end(@Nullable String outputFile, @Nullable String errorFile) {
        return follow(service.write(tx -> RemoteBatchTable.end(tx.sql(), batch, outputFile, errorFile)))
                .chain(this::clearAway);
    }

    private Uni<Void> clearAway() {
        Uni<List<String>> files = batch.inputFile() != null
                ? Uni.createFrom().item(batch.files())
                : api.findFile(batch.fileName(), batch.createdAt())
                        .onFailure(BatchRefusal::isGone)
                        .recoverWithNull()
                        .map(file -> file == null ? List.of() : List.of(file));
        return Chunks.untilDone(service.closeLines((tx, parked) -> parked.release(batch.id())))
                .chain(() -> files.onItem()
                        .transformToMulti(Multi.createFrom()::iterable)
                        .call(api::delete)
                        .onItem()
                        .ignoreAsUni()
                        .onFailure(failure -> outOfPatience())
                        .recoverWithNull())
                .chain(() -> service.write(tx -> RemoteBatchTable.delete(tx.sql(), batch)))
                .invoke(() -> over = true)
                .replaceWithVoid();
    }

    private boolean outOfPatience() {
        return service.loop.now() - batch.createdAt() > PATIENCE_MS;
    }

    private Uni<Void> follow(Uni<RemoteBatch> write) {
        return write.invoke(written -> batch = written).replaceWithVoid();
    }

    private Uni<Void> guarded(Uni<Void> work) {
        return work.invoke(() -> failures = 0).onFailure().recoverWithItem(failure -> {
            nextTryAt = service.loop.now() + BatchQueue.pauseAfter(failures++, service.pollMs);
            service.report(batch, failure);
            return null;
        });
    }
}
