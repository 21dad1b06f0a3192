package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Sweeps;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Controls.Sweep;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out mass cancels, the oldest first. */
final class MassCanceller extends Chore {
    private @Nullable Sweep current;
    private long cursor;

    MassCanceller(Store store, Scheduler loop) {
        super("A mass cancel", store, loop);
    }

    @Override
    protected void onCommit(Commit commit) {
        if (!commit.controls().sweeps().isEmpty()) {
            wakeBy(AT_ONCE);
        }
    }

    @Override
    protected Uni<Long> step() {
        List<Sweep> sweeps = store.controls().sweeps();
        if (sweeps.isEmpty()) {
            return Uni.createFrom().item(WHEN_WOKEN);
        }
        Sweep sweep = sweeps.get(0);
        long after = sweep.equals(current) ? cursor : 0;
        return store.writeUntilCommitted(
                        tx -> tx.controls().sweeps().contains(sweep) ? Sweeps.advance(tx, sweep, after) : Sweeps.DONE)
                .map(next -> {
                    current = sweep;
                    cursor = next;
                    return AT_ONCE;
                });
    }
}
