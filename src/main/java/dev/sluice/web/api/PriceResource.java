package dev.sluice.web.api;

import dev.sluice.model.Names;
import dev.sluice.model.PriceParser;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Provider;
import dev.sluice.request.prices.PriceBook;
import dev.sluice.request.prices.SourcedPrice;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.PriceTable;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** What models cost. */
@Path("/api")
@Tag(ref = "Providers")
public class PriceResource {
    private static final int MAX_BYTES = 16 << 10;

    private final Store store;
    private final Providers providers;
    private final PriceBook prices;

    PriceResource(Store store, Providers providers, PriceBook prices) {
        this.store = store;
        this.providers = providers;
        this.prices = prices;
    }

    @GET
    @Path("/prices")
    @Operation(
            summary = "List the prices and where each comes from",
            description = "In the order of precedence. With `model`, the one that applies at each of its providers.")
    public PriceList listPrices(@RestQuery @Nullable String model, HttpServerRequest request) {
        Params.only(request, "model");
        if (model == null) {
            return new PriceList(prices.all());
        }
        return new PriceList(providers.requirePool(Names.check("model", model), "model").members().stream()
                .flatMap(member -> Stream.ofNullable(
                                prices.find(member, member.settings().nameFor(model)))
                        .map(found -> found.at(member.name())))
                .toList());
    }

    @PUT
    @Path("/prices/{model:.+}")
    @Operation(summary = "Set a model's price", description = "It holds for requests that end from now on.")
    public Uni<SourcedPrice> putPrice(
            @RestPath String model, @RestQuery @Nullable String provider, HttpServerRequest request) {
        PriceTable.Key key = keyOf(model, provider, request);
        if (provider != null && providers.all().stream().map(Provider::name).noneMatch(provider::equals)) {
            throw ApiError.badField("provider", "\"" + provider + "\" is not the name of a provider");
        }
        return RequestBody.parse(request, MAX_BYTES, "A price", PriceParser::parse)
                .chain(price -> store.write(tx -> SourcedPrice.of(key, PriceTable.save(tx, key, price))));
    }

    @DELETE
    @Path("/prices/{model:.+}")
    @Operation(summary = "Delete a price that was set", description = "The next in precedence then applies.")
    @APIResponse(responseCode = "204", description = "Deleted.")
    public Uni<Void> deletePrice(
            @RestPath String model, @RestQuery @Nullable String provider, HttpServerRequest request) {
        PriceTable.Key key = keyOf(model, provider, request);
        return store.write(tx -> PriceTable.delete(tx, key))
                .invoke(found -> {
                    if (!found) {
                        throw new ApiError(
                                404,
                                "No price was set for \"" + model + "\" "
                                        + (provider == null ? "at all providers." : "at that provider."));
                    }
                })
                .replaceWithVoid();
    }

    private static PriceTable.Key keyOf(String model, @Nullable String provider, HttpServerRequest request) {
        Params.only(request, "provider");
        return new PriceTable.Key(
                Names.check("model", model), provider == null ? "" : Names.check("provider", provider));
    }

    @RegisterForReflection
    public record PriceList(List<SourcedPrice> items) implements ListView {}
}
