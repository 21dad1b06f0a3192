package dev.sluice.web.api;

import dev.sluice.web.http.Streams;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.time.Duration;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;

/** The dashboard's one stream. */
@Path("/api")
@Tag(ref = "Progress")
public class OverviewResource {
    private static final Duration PAUSE = Duration.ofSeconds(1);
    /** All who watch share a frame for this long. It is less than the pause, so nobody gets one twice. */
    private static final Duration FRESH = Duration.ofMillis(900);

    private final Streams streams;
    private final Uni<byte[]> latest;

    OverviewResource(Streams streams, Overview overview) {
        this.streams = streams;
        this.latest = Uni.createFrom().deferred(overview::read).memoize().forFixedDuration(FRESH);
    }

    @GET
    @Path("/overview")
    @Operation(summary = "Follow what the dashboard's first page shows")
    @APIResponse(responseCode = "200", ref = "Overviews")
    public Uni<Void> streamOverview(HttpServerResponse response) {
        return streams.sendEvents(
                response,
                latest.map(json -> StreamResource.frame(Buffer.buffer(), "overview", json, null))
                        .repeat()
                        .withDelay(PAUSE)
                        .indefinitely());
    }
}
