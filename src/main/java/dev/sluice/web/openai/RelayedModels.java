package dev.sluice.web.openai;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Provider;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Request;
import dev.sluice.request.StandaloneRequest;
import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.LiveCalls;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells callers of the providers' models. */
@Singleton
public final class RelayedModels {
    private static final Duration WAIT_FOR_MODELS = Duration.ofSeconds(5);

    /** Stands for the model in the ledger and in usage. */
    private static final String LABEL = "(list)";

    /** The models that Sluice would send to one provider, or why it listed none. */
    private record Listing(List<JsonNode> models, @Nullable ApiError failure) {}

    private final Store store;
    private final Scheduler loop;
    private final MemoryBudget memory;
    private final Providers providers;
    private final Relay relay;

    RelayedModels(Store store, Scheduler loop, MemoryBudget memory, Providers providers, Relay relay) {
        this.store = store;
        this.loop = loop;
        this.memory = memory;
        this.providers = providers;
        this.relay = relay;
    }

    Uni<Void> lookUp(String model, RoutingContext context) {
        Provider provider = providers.find(model);
        if (provider == null || !grantedTo(Access.keyName(context)).mayUseModel(model)) {
            throw new ApiError(404, "\"" + model + "\" is not among any provider's models.").coded("model_not_found");
        }
        return relay.relayTo(provider, Endpoint.MODEL, provider.settings().nameFor(model), LABEL, context);
    }

    /** Of each provider that answers in time, the models that Sluice would send to it. */
    Uni<byte[]> list(String keyName) {
        var request = Request.standalone(
                Endpoint.MODELS, Relay.unmetered(LABEL), LiveCalls.TIMEOUT, Request.Sender.withKey(keyName, null));
        List<Uni<Listing>> asked =
                providers.all().stream().map(provider -> ask(provider, request)).toList();
        return Uni.join().all(asked).andFailFast().map(listings -> merge(listings, grantedTo(keyName)));
    }

    private TenantSettings grantedTo(String keyName) {
        return store.controls().tenants().require(Tenant.of(keyName));
    }

    private Uni<Listing> ask(Provider provider, Request request) {
        return new StandaloneRequest(store, loop, memory, request, new byte[0], null)
                .send(Uni.createFrom().item(QuotaPermit.unmetered(provider)))
                .map(outcome -> listing(provider, outcome))
                .ifNoItem()
                .after(WAIT_FOR_MODELS)
                .recoverWithItem(() -> new Listing(
                        List.of(),
                        new ApiError(504, "Provider " + provider.name() + " did not list its models in time.")));
    }

    private Listing listing(Provider provider, Outcome outcome) {
        ProviderFailure failure = outcome.failure();
        if (failure != null) {
            return new Listing(List.of(), Relay.refusalOf(failure));
        }
        JsonNode answer = Json.tree(outcome.body());
        List<JsonNode> routed = (answer.isArray() ? answer : answer.path("data"))
                .valueStream()
                .flatMap(model -> asCallersKnowIt(provider, model))
                .toList();
        return new Listing(routed, null);
    }

    /** A provider's model, under each name that would bring a request to it. */
    private Stream<JsonNode> asCallersKnowIt(Provider provider, JsonNode model) {
        return !(model instanceof ObjectNode fields)
                ? Stream.empty()
                : provider.settings()
                        .modelsNamed(model.path("id").asText())
                        .filter(name -> providers.pool(name) != null
                                && providers.requirePool(name, "id").members().contains(provider))
                        .map(name -> fields.deepCopy().put("id", name));
    }

    private static byte[] merge(List<Listing> listings, TenantSettings granted) {
        ApiError first = listings.get(0).failure();
        if (first != null && listings.stream().allMatch(listing -> listing.failure() != null)) {
            throw first;
        }
        ObjectNode list = Json.MAPPER.createObjectNode().put("object", "list");
        Map<String, JsonNode> byName = new LinkedHashMap<>();
        listings.forEach(listing -> listing.models()
                .forEach(model -> byName.putIfAbsent(model.path("id").asText(), model)));
        byName.keySet().removeIf(name -> !granted.mayUseModel(name));
        list.putArray("data").addAll(byName.values());
        return Json.bytes(list);
    }
}
