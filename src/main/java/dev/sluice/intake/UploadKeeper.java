package dev.sluice.intake;

import dev.sluice.cluster.Chore;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.List;

/** Finishes or clears away the uploads that have no living owner. It looks again only while another replica has one. */
public final class UploadKeeper extends Chore {
    private static final long LOOK_AGAIN_MS = 2000;

    private long revision;

    public UploadKeeper(Store store, Scheduler loop) {
        super("Settling an abandoned upload", store, loop);
    }

    @Override
    protected void onCommit(Commit commit) {
        if (commit.controls().revision() != revision) {
            revision = commit.controls().revision();
            wakeBy(AT_ONCE);
        }
    }

    @Override
    protected Uni<Long> step() {
        if (store.controls().uploads().stream().allMatch(upload -> upload.owner() == store.replica())) {
            return Uni.createFrom().item(WHEN_WOKEN);
        }
        return store.writeUntilCommitted(tx -> {
            List<Long> abandoned = Uploads.abandoned(tx);
            if (abandoned.isEmpty()) {
                return tx.now() + LOOK_AGAIN_MS;
            }
            Uploads.advance(tx, abandoned.get(0));
            return AT_ONCE;
        });
    }
}
