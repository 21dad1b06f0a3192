package dev.sluice.web.api;

import dev.sluice.model.Names;
import dev.sluice.model.Scope;
import dev.sluice.store.Store;
import dev.sluice.web.http.Caller;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.inject.Singleton;
import org.jspecify.annotations.Nullable;

/** Reads {@code ?queue=} and {@code ?group=}, within the caller's tenant. */
@Singleton
final class Scopes {
    private final Store store;

    Scopes(Store store) {
        this.store = store;
    }

    /** Refuses a queue that does not exist. One that is unknown here may be news from another replica. */
    Uni<Scope> of(HttpServerRequest request, @Nullable String queue, @Nullable String group) {
        Caller caller = Caller.of(request);
        var scope = new Scope(
                caller.tenant(),
                queue == null ? null : Names.check("queue", queue),
                group == null ? null : caller.stored("group", group));
        if (queue == null || store.controls().queues().containsKey(queue)) {
            return Uni.createFrom().item(scope);
        }
        return store.write(tx -> {
            tx.controls().requireQueue(queue);
            return scope;
        });
    }
}
