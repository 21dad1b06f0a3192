package dev.sluice.web.api;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.support.json.RawJson;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** What Sluice has learned of its providers. */
@Path("/api")
@Tag(ref = "Providers")
public class ProviderResource {
    private final DispatchService dispatch;

    ProviderResource(DispatchService dispatch) {
        this.dispatch = dispatch;
    }

    @GET
    @Path("/providers")
    @Operation(summary = "Show the limits learned, their use and any holds")
    @APIResponse(responseCode = "200", ref = "Providers")
    public Uni<RawJson> listProviders() {
        return dispatch.providerReport().map(RawJson::new);
    }

    @POST
    @Path("/providers/{name}/resume")
    @Operation(summary = "End a provider's holds now")
    @APIResponse(responseCode = "200", ref = "Providers")
    public Uni<RawJson> resumeProvider(@RestPath String name) {
        return dispatch.resume(name).chain(this::listProviders);
    }
}
