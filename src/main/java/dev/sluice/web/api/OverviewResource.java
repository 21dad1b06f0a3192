package dev.sluice.web.api;

import dev.sluice.model.Scope;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Streams;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
    private final Overview overview;
    private final Map<Scope, Uni<byte[]>> latest = new ConcurrentHashMap<>();

    OverviewResource(Streams streams, Overview overview) {
        this.streams = streams;
        this.overview = overview;
    }

    @GET
    @Path("/overview")
    @Operation(summary = "Follow what the dashboard's first page shows")
    @APIResponse(responseCode = "200", ref = "Overviews")
    @RolesAllowed(Caller.READER)
    public Uni<Void> streamOverview(HttpServerRequest request, HttpServerResponse response) {
        Caller caller = Caller.of(request);
        Uni<byte[]> frames = latest.computeIfAbsent(
                caller.overseen(Scope.of(caller.tenant())),
                scope -> Uni.createFrom()
                        .deferred(() -> overview.read(scope))
                        .memoize()
                        .forFixedDuration(FRESH));
        return streams.sendEvents(
                response,
                frames.map(json -> StreamResource.frame(Buffer.buffer(), "overview", json, null))
                        .repeat()
                        .withDelay(PAUSE)
                        .indefinitely());
    }
}
