package dev.sluice.web.openai;

import dev.sluice.model.Endpoint;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Answers;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestResponse;

/** OpenAI's routes for live calls. */
@Path("/v1")
public class RelayResource {
    private final Relay relay;

    RelayResource(Relay relay) {
        this.relay = relay;
    }

    @POST
    @Path("/chat/completions")
    public Uni<Void> chat(RoutingContext context) {
        return relay.relay(Endpoint.CHAT, context);
    }

    @POST
    @Path("/responses")
    public Uni<Void> responses(RoutingContext context) {
        return relay.relay(Endpoint.RESPONSES, context);
    }

    @POST
    @Path("/embeddings")
    public Uni<Void> embeddings(RoutingContext context) {
        return relay.relay(Endpoint.EMBEDDINGS, context);
    }

    @GET
    @Path("/models")
    public Uni<RestResponse<byte[]>> models(RoutingContext context) {
        return relay.models(Access.keyName(context)).map(list -> Answers.json(200, list));
    }
}
