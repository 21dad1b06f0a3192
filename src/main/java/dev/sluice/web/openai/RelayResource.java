package dev.sluice.web.openai;

import dev.sluice.model.Endpoint;
import dev.sluice.support.json.RawJson;
import dev.sluice.web.http.Access;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;

/** OpenAI's routes for live calls. */
@Path("/v1")
@Tag(ref = "Relay")
public class RelayResource {
    private final Relay relay;

    RelayResource(Relay relay) {
        this.relay = relay;
    }

    @POST
    @Path("/chat/completions")
    @Operation(summary = "Relay a chat completion")
    @APIResponse(responseCode = "200", ref = "Relayed")
    public Uni<Void> relayChatCompletion(RoutingContext context) {
        return relay.relay(Endpoint.CHAT, context);
    }

    @POST
    @Path("/responses")
    @Operation(summary = "Relay a call to the Responses API")
    @APIResponse(responseCode = "200", ref = "Relayed")
    public Uni<Void> relayResponse(RoutingContext context) {
        return relay.relay(Endpoint.RESPONSES, context);
    }

    @POST
    @Path("/embeddings")
    @Operation(summary = "Relay a call for embeddings")
    @APIResponse(responseCode = "200", ref = "Relayed")
    public Uni<Void> relayEmbeddings(RoutingContext context) {
        return relay.relay(Endpoint.EMBEDDINGS, context);
    }

    @GET
    @Path("/models")
    @Operation(summary = "List the providers' models that Sluice would route to them")
    @APIResponse(responseCode = "200", ref = "Models")
    public Uni<RawJson> listModels(RoutingContext context) {
        return relay.models(Access.keyName(context)).map(RawJson::new);
    }
}
