package dev.sluice.lifecycle;

import dev.sluice.cluster.Chore;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;

/** Has the {@link UsageTable} file the ledger's sums. It looks only after there has been work. */
public final class UsageKeeper extends Chore {
    /** How long sums gather first, since a group that is still active is filed again each time. */
    public static final long GATHER_MS = 5000;

    /** Counted before the first is filed, since a busy ledger would never run out. */
    private long chunksLeft;

    public UsageKeeper(Store store, Scheduler loop) {
        super("Filing usage", store, loop);
    }

    @Override
    protected void onCommit(Commit commit) {
        wakeBy(loop.now() + GATHER_MS);
    }

    @Override
    protected Uni<Long> step() {
        Uni<Long> left = chunksLeft == 0
                ? store.query(UsageTable::chunksToFile)
                : store.write(UsageTable::fileChunk).replaceWith(chunksLeft - 1);
        return left.map(chunks -> {
            chunksLeft = chunks;
            return chunks > 0 ? AT_ONCE : WHEN_WOKEN;
        });
    }
}
