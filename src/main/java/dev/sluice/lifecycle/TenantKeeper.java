package dev.sluice.lifecycle;

import dev.sluice.cluster.Chore;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.store.Store;
import dev.sluice.store.tenants.TenantEraser;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import org.jspecify.annotations.Nullable;

/** Erases the data of deleted tenants, one after another. */
public final class TenantKeeper extends Chore {
    private @Nullable Tenant current;
    private long cursor;
    private long cursorEpoch;
    private long revision;

    public TenantKeeper(Store store, Scheduler loop) {
        super("Erasing a tenant", store, loop);
    }

    @Override
    protected void onCommit(Commit commit) {
        if (commit.controls().tenants().revision() != revision) {
            revision = commit.controls().tenants().revision();
            wakeBy(AT_ONCE);
        }
    }

    @Override
    protected Uni<Long> step() {
        Tenant tenant = store.controls().tenants().settings().values().stream()
                .filter(TenantSettings::deleted)
                .map(TenantSettings::tenant)
                .findFirst()
                .orElse(null);
        if (tenant == null) {
            return Uni.createFrom().item(WHEN_WOKEN);
        }
        long epoch = epoch();
        // In between two epochs another replica may have finished this tenant, and a new one have had its name.
        long after = tenant.equals(current) && epoch == cursorEpoch ? cursor : 0;
        return store.write(tx -> TenantEraser.advance(tx, tenant, after)).map(next -> {
            current = next == TenantEraser.DONE ? null : tenant;
            cursor = next;
            cursorEpoch = epoch;
            return AT_ONCE;
        });
    }
}
