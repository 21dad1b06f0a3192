package dev.sluice.intake;

import dev.sluice.model.Scope;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.StagedTasks;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.support.Logs;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jboss.logging.Logger;

/** One of the store's {@link Uploads}, for a thread that may block. Closing it discards it unless it is published. */
public final class Staging implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(Staging.class);

    private final Store store;
    private long id;
    private Uni<?> inFlight = Uni.createFrom().voidItem();

    public Staging(Store store) {
        this.store = store;
    }

    /** Emits when all that a published or discarded upload has left to do is done, a chunk a commit. */
    public static Uni<Void> settle(Store store, long upload) {
        return Chunks.untilDone(store.writeUntilCommitted(tx -> Uploads.advance(tx, upload)));
    }

    public static Uni<Void> settle(Store store, List<Long> uploads) {
        return Multi.createFrom()
                .iterable(uploads)
                .onItem()
                .transformToUniAndConcatenate(upload -> settle(store, upload))
                .onItem()
                .ignoreAsUni();
    }

    /**
     * The published uploads that have yet to add tasks to the scope. It begins with a write, so that it sees what other
     * replicas have published.
     */
    public static Uni<List<Long>> arrivingIn(Store store, Scope scope) {
        return store.write(Uploads::published)
                .chain(uploads -> uploads.isEmpty()
                        ? Uni.createFrom().item(uploads)
                        : store.query(sql -> uploads.stream()
                                .filter(upload -> StagedTasks.anyIn(sql, upload, scope))
                                .toList()));
    }

    /** Opens the upload on the first call. */
    public long id() {
        if (id == 0) {
            Function<Tx, Long> open = tx -> Uploads.open(tx, store.replica());
            // A retried write learns the id even if its commit goes unanswered, so the upload can still be discarded.
            id = (store.healthy() ? store.writeUntilCommitted(open) : store.write(open))
                    .await()
                    .indefinitely();
        }
        return id;
    }

    boolean isOpened() {
        return id != 0;
    }

    /** Starts a write whose failure the next call reports. */
    public void send(Function<Tx, ?> work) {
        inFlight = start(work);
    }

    /** Waits for the last write that was sent, and starts this one. The caller prepares the next meanwhile. */
    <T> Uni<T> start(Function<Tx, T> work) {
        long upload = id();
        inFlight.await().indefinitely();
        return Uni.createFrom()
                .completionStage(store.write(tx -> {
                            Uploads.requireOpen(tx, upload);
                            return work.apply(tx);
                        })
                        .subscribeAsCompletionStage());
    }

    public <T> T write(Function<Tx, T> work) {
        return start(work).await().indefinitely();
    }

    /** Publishes the staged tasks together with {@code also}, and returns when they can all be seen. */
    public void publish(Consumer<Tx> also) {
        write(tx -> {
            Uploads.publish(tx, id);
            also.accept(tx);
            return id;
        });
        settle(store, id).await().indefinitely();
    }

    @Override
    public void close() {
        if (id == 0) {
            return;
        }
        CompletableFuture<Long> freed = store.writeUntilCommitted(tx -> {
                    Uploads.discard(tx, id);
                    return id;
                })
                .subscribeAsCompletionStage();
        Uni.createFrom()
                .completionStage(freed)
                .chain(upload -> settle(store, upload))
                .subscribe()
                .with(done -> {}, fault -> Logs.fault(LOG, "An upload could not be cleared away.", fault));
        if (store.healthy()) {
            freed.join();
        }
    }
}
