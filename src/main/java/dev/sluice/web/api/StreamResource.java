package dev.sluice.web.api;

import dev.sluice.model.Event;
import dev.sluice.model.Status;
import dev.sluice.model.Tenant;
import dev.sluice.store.events.EventTable;
import dev.sluice.support.WholeNumbers;
import dev.sluice.support.json.Json;
import dev.sluice.tracker.CountsView;
import dev.sluice.tracker.History;
import dev.sluice.tracker.Snapshot;
import dev.sluice.tracker.Tracker;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.Streams;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Progress as server-sent events. */
@Path("/api")
@Tag(ref = "Progress")
public class StreamResource {
    private static final String DONE = "done";

    private record Framed(Snapshot snapshot, List<Buffer> frames) {}

    private final Scopes scopes;
    private final Tracker tracker;
    private final History history;
    private final Streams streams;
    private volatile @Nullable Framed latest;

    StreamResource(Scopes scopes, Tracker tracker, History history, Streams streams) {
        this.scopes = scopes;
        this.tracker = tracker;
        this.history = history;
        this.streams = streams;
    }

    @GET
    @Path("/queue/stream")
    @Operation(
            summary = "Follow snapshots to the end",
            description = "A `status` event at once and every second."
                    + " When there were tasks and none is active, `done` ends it.")
    @APIResponse(responseCode = "200", ref = "Snapshots")
    @APIResponse(responseCode = "204", description = "The answer to `Last-Event-ID: done`, which stops an EventSource.")
    @RolesAllowed(Caller.READER)
    public Uni<Void> streamSnapshots(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String tasks,
            @RestHeader("Last-Event-ID") @Nullable String lastEventId,
            HttpServerRequest request,
            HttpServerResponse response) {
        Params.only(request, "queue", "group", "tasks");
        // The answer is then a 204, which stops an EventSource for good.
        if (DONE.equals(lastEventId)) {
            return Uni.createFrom().voidItem();
        }
        int shown = ProgressResource.tasksShown(tasks);
        return scopes.of(request, queue, group)
                .chain(scope -> tracker.snapshot(scope, shown).map(first -> tracker.snapshots(first, scope, shown)))
                .chain(snapshots -> streams.sendEvents(
                        response,
                        snapshots
                                .onItem()
                                .transformToIterable(this::sharedFramesOf)
                                .select()
                                .first(frame -> frame.length() > 0)));
    }

    /** A snapshot goes to all its watchers in a row, and they share one copy of its frames. */
    private List<Buffer> sharedFramesOf(Snapshot snapshot) {
        Framed framed = latest;
        if (framed == null || !framed.snapshot().equals(snapshot)) {
            framed = new Framed(snapshot, framesOf(snapshot));
            latest = framed;
        }
        return framed.frames();
    }

    /** An empty frame ends the stream. */
    private static List<Buffer> framesOf(Snapshot snapshot) {
        byte[] json = Json.bytes(snapshot);
        Buffer status = frame(Buffer.buffer(json.length + 32), "status", json, null);
        return snapshot.done()
                ? List.of(
                        status,
                        frame(Buffer.buffer(), DONE, Json.bytes(Done.of(snapshot.counts())), DONE),
                        Buffer.buffer())
                : List.of(status);
    }

    @GET
    @Path("/events")
    @Operation(
            summary = "Follow every change of status",
            description = "Resumes with no gap or repeat, on any replica. With no cursor it starts from now.")
    @APIResponse(responseCode = "200", ref = "Events")
    @RolesAllowed(Caller.READER)
    public Uni<Void> streamEvents(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String after,
            @RestHeader("Last-Event-ID") @Nullable String lastEventId,
            HttpServerRequest request,
            HttpServerResponse response) {
        Params.only(request, "queue", "group", "after");
        // A browser reconnects to the same address, so the header is the later of the two.
        boolean resumed = lastEventId != null && !lastEventId.isEmpty();
        long cursor = WholeNumbers.parse(
                resumed ? "Last-Event-ID" : "after", resumed ? lastEventId : after, 0, Long.MAX_VALUE, -1);
        return scopes.of(request, queue, group)
                .chain(scope -> (cursor < 0 ? history.now() : Uni.createFrom().item(cursor))
                        .chain(start -> streams.sendEvents(
                                response, history.after(scope, start).map(StreamResource::framesOf))));
    }

    private static Buffer framesOf(EventTable.Page page) {
        Buffer frames = Buffer.buffer();
        if (page.reset()) {
            return frame(frames, "reset", Json.bytes(new Reset(page.through())), String.valueOf(page.through()));
        }
        page.events()
                .forEach(event -> frame(frames, "task", Json.bytes(EventView.of(event)), String.valueOf(event.id())));
        return page.events().isEmpty() ? frames.appendString(": idle\n\n") : frames;
    }

    static Buffer frame(Buffer into, String event, byte[] data, @Nullable String id) {
        return into.appendString("event: " + event + "\ndata: ")
                .appendBytes(data)
                .appendString(id == null ? "\n\n" : "\nid: " + id + "\n\n");
    }

    @RegisterForReflection
    @Schema(description = "How the tasks ended.")
    record Done(long total, long completed, long failed, long cancelled) {
        static Done of(CountsView counts) {
            return new Done(counts.total(), counts.completed(), counts.failed(), counts.cancelled());
        }
    }

    @RegisterForReflection
    @Schema(description = "The task of this `id` changed its status.")
    record EventView(
            String id,
            Status status,
            String queue,
            @Nullable String group,
            @Nullable String error,
            Instant at) {
        static EventView of(Event event) {
            return new EventView(
                    Tenant.shown(event.taskId()),
                    event.status(),
                    event.queue(),
                    Tenant.shownGroup(event.group()),
                    event.error(),
                    Instant.ofEpochMilli(event.at()));
        }
    }

    @RegisterForReflection
    @Schema(description = "The cursor is not in the history that is kept. The stream goes on from the oldest event.")
    record Reset(long after) {}
}
