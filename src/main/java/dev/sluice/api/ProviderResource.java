package dev.sluice.api;

import dev.sluice.http.Answers;
import dev.sluice.queue.Engine;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** What Sluice has learned of its providers. */
@Path("/api")
public class ProviderResource {
    private final Engine engine;

    ProviderResource(Engine engine) {
        this.engine = engine;
    }

    @GET
    @Path("/providers")
    public Uni<RestResponse<byte[]>> list() {
        return engine.providerReport().map(report -> Answers.json(200, report));
    }

    @POST
    @Path("/providers/{name}/resume")
    public Uni<RestResponse<byte[]>> resume(@RestPath String name) {
        return engine.resume(name).chain(this::list);
    }
}
