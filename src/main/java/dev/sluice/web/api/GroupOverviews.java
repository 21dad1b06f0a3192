package dev.sluice.web.api;

import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.store.StoreReader;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.queues.CountTable.Group;
import dev.sluice.tracker.Tracker;
import dev.sluice.web.api.OverviewView.GroupProgress;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/** Groups as the dashboard shows them: each whole, in however many queues it is. */
@Singleton
final class GroupOverviews {
    private final StoreReader store;
    private final Tracker tracker;

    GroupOverviews(StoreReader store, Tracker tracker) {
        this.store = store;
        this.tracker = tracker;
    }

    /** One after another, so that they never take more than one of the store's readers. */
    Uni<List<GroupProgress>> of(List<String> names) {
        return Multi.createFrom()
                .iterable(names)
                .onItem()
                .transformToUniAndConcatenate(this::of)
                .collect()
                .asList();
    }

    private Uni<GroupProgress> of(String name) {
        var scope = new Scope(null, name);
        return store.query(sql -> CountTable.groups(sql, scope).stream()
                        .filter(part -> part.counts().total() > 0)
                        .map(Group::queue)
                        .sorted()
                        .toList())
                .chain(queues -> tracker.snapshot(scope, 0)
                        .map(progress ->
                                new GroupProgress(Tenant.of(name).name(), Tenant.shown(name), queues, progress)));
    }
}
