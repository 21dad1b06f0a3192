package dev.sluice.web.api;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.web.http.Answers;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** What Sluice has learned of its providers. */
@Path("/api")
public class ProviderResource {
    private final DispatchService dispatch;

    ProviderResource(DispatchService dispatch) {
        this.dispatch = dispatch;
    }

    @GET
    @Path("/providers")
    public Uni<RestResponse<byte[]>> list() {
        return dispatch.providerReport().map(report -> Answers.json(200, report));
    }

    @POST
    @Path("/providers/{name}/resume")
    public Uni<RestResponse<byte[]>> resume(@RestPath String name) {
        return dispatch.resume(name).chain(this::list);
    }
}
