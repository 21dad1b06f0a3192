package dev.sluice.store.write;

import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One caller's part of a commit. */
public final class Write<I, O> {
    /** What becomes of a write that cannot be committed. */
    public enum Persistence {
        /** It fails at once. */
        NONE,
        /** It waits out an outage, and fails if it meets a fault again and again. */
        RETRIED,
        /** The same, and the process cannot go on without it. */
        VITAL
    }

    final Store.Batch<I, O> batch;
    final boolean retried;
    final boolean vital;
    /** How often it has failed alone, while the store was available. */
    int faults;

    private final I item;
    private final UniEmitter<? super O> caller;
    private @Nullable O result;
    private @Nullable ApiError refusal;

    public Write(Store.Batch<I, O> batch, I item, Persistence persistence, UniEmitter<? super O> caller) {
        this.batch = batch;
        this.item = item;
        this.retried = persistence != Persistence.NONE;
        this.vital = persistence == Persistence.VITAL;
        this.caller = caller;
    }

    /** Runs this write together with the others of its batch, itself included. */
    @SuppressWarnings("unchecked") // Writes of one batch have its types.
    void applyWith(List<Write<?, ?>> peers, Tx tx) {
        List<Write<I, O>> writes = (List<Write<I, O>>) (List<?>) peers;
        try {
            List<O> results =
                    batch.apply(tx, writes.stream().map(write -> write.item).toList());
            for (int i = 0; i < writes.size(); i++) {
                writes.get(i).result = results.get(i);
                writes.get(i).refusal = null;
            }
        } catch (ApiError refused) {
            writes.forEach(write -> write.refusal = refused);
        }
    }

    void answer() {
        if (refusal == null) {
            caller.complete(result);
        } else {
            caller.fail(refusal);
        }
    }

    void fail(Throwable failure) {
        caller.fail(failure);
    }
}
