package dev.sluice.web.api;

import dev.sluice.model.Names;
import dev.sluice.model.Scope;
import dev.sluice.store.Store;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.jspecify.annotations.Nullable;

/** Reads {@code ?queue=} and {@code ?group=}. */
@Singleton
final class Scopes {
    private final Store store;

    Scopes(Store store) {
        this.store = store;
    }

    /** Refuses a queue that does not exist. One that is unknown here may be news from another replica. */
    Uni<Scope> of(@Nullable String queue, @Nullable String group) {
        var scope = new Scope(
                queue == null ? null : Names.check("queue", queue), group == null ? null : Names.check("group", group));
        if (queue == null || store.controls().queues().containsKey(queue)) {
            return Uni.createFrom().item(scope);
        }
        return store.write(tx -> {
            tx.controls().requireQueue(queue);
            return scope;
        });
    }
}
