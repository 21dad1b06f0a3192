package dev.sluice.web.openai;

import dev.sluice.model.Endpoint;
import dev.sluice.support.json.RawJson;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Caller;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** OpenAI's and Anthropic's routes for live calls. */
@Path("/v1")
@Tag(ref = "Relay")
public class RelayResource {
    private final Relay relay;

    private final StoredResponses stored;

    private final RelayedModels models;

    RelayResource(Relay relay, StoredResponses stored, RelayedModels models) {
        this.models = models;
        this.stored = stored;
        this.relay = relay;
    }

    @POST
    @Path("/chat/completions")
    @Operation(summary = "Relay a chat completion")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayChatCompletion(RoutingContext context) {
        return relay.relay(Endpoint.CHAT, context);
    }

    @POST
    @Path("/responses")
    @Operation(summary = "Relay a call to the Responses API")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayResponse(RoutingContext context) {
        return relay.relay(Endpoint.RESPONSES, context);
    }

    @POST
    @Path("/embeddings")
    @Operation(summary = "Relay a call for embeddings")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayEmbeddings(RoutingContext context) {
        return relay.relay(Endpoint.EMBEDDINGS, context);
    }

    @POST
    @Path("/messages")
    @Operation(summary = "Relay a call to Anthropic's Messages API")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayMessage(RoutingContext context) {
        return relay.relay(Endpoint.MESSAGES, context);
    }

    @POST
    @Path("/completions")
    @Operation(summary = "Relay a text completion")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayCompletion(RoutingContext context) {
        return relay.relay(Endpoint.COMPLETIONS, context);
    }

    @POST
    @Path("/moderations")
    @Operation(summary = "Relay a call for moderation")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayModeration(RoutingContext context) {
        return relay.relay(Endpoint.MODERATIONS, context);
    }

    @GET
    @Path("/responses/{id}")
    @Operation(summary = "Read a response that a provider has stored")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.READER)
    public Uni<Void> relayGetResponse(@RestPath String id, RoutingContext context) {
        return stored.relay(Endpoint.GET_RESPONSE, id, context);
    }

    @DELETE
    @Path("/responses/{id}")
    @Operation(summary = "Delete a stored response")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayDeleteResponse(@RestPath String id, RoutingContext context) {
        return stored.relay(Endpoint.DELETE_RESPONSE, id, context);
    }

    @POST
    @Path("/responses/{id}/cancel")
    @Operation(summary = "Cancel a response that runs in the background")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> relayCancelResponse(@RestPath String id, RoutingContext context) {
        return stored.relay(Endpoint.CANCEL_RESPONSE, id, context);
    }

    @GET
    @Path("/responses/{id}/input_items")
    @Operation(summary = "List a stored response's input")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.READER)
    public Uni<Void> relayResponseInput(@RestPath String id, RoutingContext context) {
        return stored.relay(Endpoint.RESPONSE_INPUT, id, context);
    }

    /** A model's name may have slashes, which not every client encodes. */
    @GET
    @Path("/models/{id:.+}")
    @Operation(summary = "Read what its provider says of a model")
    @APIResponse(responseCode = "200", ref = "Relayed")
    @RolesAllowed(Caller.READER)
    public Uni<Void> relayModel(@RestPath String id, RoutingContext context) {
        return models.lookUp(id, context);
    }

    @GET
    @Path("/models")
    @Operation(summary = "List the providers' models that Sluice would route to them")
    @APIResponse(responseCode = "200", ref = "Models")
    @RolesAllowed(Caller.READER)
    public Uni<RawJson> listModels(RoutingContext context) {
        return models.list(Access.keyName(context)).map(RawJson::new);
    }
}
