package dev.sluice.web.openai;

import dev.sluice.model.Endpoint;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Provider;
import dev.sluice.web.http.Caller;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.util.List;

/** Relays the routes of a response that a provider has stored. They name no model, so the id decides where they go. */
@Singleton
public final class StoredResponses {
    /** Stands for the model in the ledger and in usage. */
    private static final String LABEL = "(stored)";

    private final Relay relay;
    private final Providers providers;

    private final Origins origins;

    StoredResponses(Relay relay, Providers providers, Origins origins) {
        this.origins = origins;
        this.relay = relay;
        this.providers = providers;
    }

    Uni<Void> relay(Endpoint endpoint, String id, RoutingContext context) {
        return origins.requireOwn(Caller.of(context).tenant(), List.of(id))
                .chain(() -> makerOf(id))
                .chain(maker -> relay.relayTo(maker, endpoint, id, LABEL, context));
    }

    /** A lone provider's responses to the operators are not recorded. */
    private Uni<Provider> makerOf(String id) {
        return origins.providerOf(id).replaceIfNullWith(providers.all().get(0));
    }
}
