package dev.sluice.dispatch.remote;

import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.transport.BatchApi;
import dev.sluice.provider.transport.BatchRefusal;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.remote.ParkedTasks;
import dev.sluice.store.remote.RemoteBatch;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** One provider's Batch API as one dispatcher sees it, with the store that only that dispatcher may change. */
final class BatchService {
    private static final Logger LOG = Logger.getLogger(BatchService.class);

    private record Closed<T>(T value, List<Task> ready) {}

    final Provider provider;
    final BatchApi api;
    final Scheduler loop;
    final Store store;
    final long pollMs;

    /** By the model as tasks name it, what keeps its batches from going on. */
    final Map<String, Waiting> troubles = new HashMap<>();

    private final long epoch;

    private final Consumer<Task> onReady;
    private final Map<String, BatchQueue> queues = new HashMap<>();

    BatchService(
            Provider provider, Store store, Scheduler loop, MemoryBudget memory, long epoch, Consumer<Task> onReady) {
        this.provider = provider;
        this.api = new BatchApi(provider, loop, memory);
        this.loop = loop;
        this.store = store;
        this.pollMs = provider.settings().batchPoll().toMillis();
        this.epoch = epoch;
        this.onReady = onReady;
    }

    BatchQueue queueOf(String model) {
        return queues.computeIfAbsent(model, absent -> new BatchQueue(pollMs));
    }

    <T> Uni<T> read(Function<Sql, T> work) {
        return store.query(work).emitOn(loop);
    }

    <T> Uni<T> write(Function<Tx, T> work) {
        return closeLines((tx, parked) -> work.apply(tx));
    }

    /** A write that may make tasks ready. */
    <T> Uni<T> closeLines(BiFunction<Tx, ParkedTasks, T> work) {
        return store.write(tx -> {
                    if (tx.epoch() != epoch) {
                        throw new ApiError(503, "Another replica has taken the provider's batches over.");
                    }
                    var parked = new ParkedTasks(tx);
                    return new Closed<>(work.apply(tx, parked), parked.ready());
                })
                .map(closed -> {
                    closed.ready.forEach(onReady);
                    return closed.value;
                });
    }

    /** The reason that a failure of this kind gives all the model's work to wait, or null if it is a request's own. */
    static @Nullable Reason holdFor(Kind kind) {
        return switch (kind) {
            case BAD_KEY -> Reason.BAD_KEY;
            case NO_CREDIT -> Reason.NO_CREDIT;
            case UNKNOWN_MODEL -> Reason.UNKNOWN_MODEL;
            case RATE_LIMITED, NO_FLEX_CAPACITY -> Reason.PROVIDER_BATCH;
            default -> null;
        };
    }

    void report(RemoteBatch batch, Throwable failure) {
        if (failure instanceof BatchRefusal refusal) {
            Kind kind = BatchFormat.judgeRefusal(refusal.status(), refusal.body())
                    .observation()
                    .kind();
            report(batch, BatchRefusal.isGone(failure) ? Kind.UNAVAILABLE : kind, refusal.getMessage());
        } else if (!store.closed()) {
            // A call that outlives the store finds its client closed too, which is no fault.
            StoreFaults.logUnlessOutage("A provider's batch").accept(failure);
        }
    }

    /** The log does not get the provider's words, which may quote a prompt. */
    void report(RemoteBatch batch, Kind kind, @Nullable String message) {
        Reason hold = holdFor(kind);
        var trouble = new Waiting(
                hold == null ? Reason.PROVIDER_BATCH : hold,
                Waiting.INDEFINITELY,
                "provider " + provider.name() + ", Batch API: " + message);
        if (troubles.put(batch.askedModel(), trouble) == null) {
            LOG.warnf(
                    "A provider's batch met a setback, and will be tried again: provider=%s model=%s reason=%s",
                    provider.name(), Logs.quote(batch.model()), trouble.reason().wireName());
        }
    }
}
