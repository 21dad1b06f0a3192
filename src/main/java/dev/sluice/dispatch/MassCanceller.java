package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.MassCancels;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Controls.MassCancel;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out mass cancels, the oldest first. */
final class MassCanceller extends Chore {
    private @Nullable MassCancel current;
    private long cursor;

    MassCanceller(Store store, Scheduler loop) {
        super("A mass cancel", store, loop);
    }

    @Override
    protected void onCommit(Commit commit) {
        if (!commit.controls().massCancels().isEmpty()) {
            wakeBy(AT_ONCE);
        }
    }

    @Override
    protected Uni<Long> step() {
        List<MassCancel> massCancels = store.controls().massCancels();
        if (massCancels.isEmpty()) {
            return Uni.createFrom().item(WHEN_WOKEN);
        }
        MassCancel cancel = massCancels.get(0);
        long after = cancel.equals(current) ? cursor : 0;
        return store.writeUntilCommitted(tx -> tx.controls().massCancels().contains(cancel)
                        ? MassCancels.advance(tx, cancel, after)
                        : MassCancels.DONE)
                .map(next -> {
                    current = cancel;
                    cursor = next;
                    return AT_ONCE;
                });
    }
}
