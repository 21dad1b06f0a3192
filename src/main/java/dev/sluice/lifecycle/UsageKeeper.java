package dev.sluice.lifecycle;

import dev.sluice.cluster.Leadership;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Multi;
import org.jboss.logging.Logger;

/** Has the {@link UsageTable} file the ledger's sums, a chunk a commit. It looks only after there has been work. */
public final class UsageKeeper implements Leadership.Duty {
    private static final Logger LOG = Logger.getLogger(UsageKeeper.class);
    /** A group that is still active is filed again each time. */
    public static final long GATHER_MS = 5000;

    private final Store store;
    private final Scheduler loop;
    private final Alarm alarm;
    private boolean onDuty;

    public UsageKeeper(Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
        this.alarm = new Alarm(loop, this::file);
        store.listen(commit -> {
            if (onDuty) {
                alarm.ringBy(loop.now() + GATHER_MS);
            }
        });
    }

    @Override
    public void begin(long epoch) {
        onDuty = true;
        file();
    }

    @Override
    public void end() {
        onDuty = false;
        alarm.cancel();
    }

    /** Only as much as there is now, since a busy ledger would never run out. */
    private void file() {
        store.query(UsageTable::chunksToFile)
                .onItem()
                .transformToMulti(chunks -> Multi.createFrom().range(0, Math.toIntExact(chunks)))
                .onItem()
                .transformToUniAndConcatenate(chunk -> store.write(UsageTable::fileChunk))
                .subscribe()
                .with(rows -> {}, failure -> LOG.debug("Usage will be filed after the next commit.", failure));
    }
}
