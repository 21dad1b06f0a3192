package dev.sluice.intake;

import dev.sluice.cluster.Leadership;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.support.Alarm;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import org.jboss.logging.Logger;

/** Sees through the uploads that have no living owner. It looks again only while another replica has one. */
public final class UploadKeeper implements Leadership.Duty {
    private static final Logger LOG = Logger.getLogger(UploadKeeper.class);
    private static final long LOOK_AGAIN_MS = 2000;

    private final Store store;
    private final Scheduler loop;
    private final Alarm alarm;
    private boolean onDuty;
    private boolean busy;
    private long revision;

    public UploadKeeper(Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
        this.alarm = new Alarm(loop, this::look);
        store.listen(commit -> {
            if (commit.controls().revision() != revision) {
                revision = commit.controls().revision();
                look();
            }
        });
    }

    @Override
    public void begin(long epoch) {
        onDuty = true;
        look();
    }

    @Override
    public void end() {
        onDuty = false;
        alarm.cancel();
    }

    private void look() {
        if (!onDuty
                || busy
                || store.controls().uploads().stream().allMatch(upload -> upload.owner() == store.replica())) {
            return;
        }
        busy = true;
        store.writeUntilCommitted(Uploads::abandoned)
                .chain(ids -> ids.isEmpty()
                        ? Uni.createFrom().item(LOOK_AGAIN_MS)
                        : Staging.settle(store, ids.get(0)).replaceWith(0L))
                .onFailure()
                .invoke(fault -> Logs.fault(LOG, "An abandoned upload could not be settled.", fault))
                .onFailure()
                .recoverWithItem(LOOK_AGAIN_MS)
                .subscribe()
                .with(waitMs -> {
                    busy = false;
                    alarm.ringBy(loop.now() + waitMs);
                });
    }
}
