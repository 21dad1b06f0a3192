package dev.sluice.web.api;

import dev.sluice.model.Event;
import dev.sluice.store.events.EventTable;
import dev.sluice.support.WholeNumbers;
import dev.sluice.support.json.Json;
import dev.sluice.tracker.History;
import dev.sluice.tracker.Snapshot;
import dev.sluice.tracker.Tracker;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.Streams;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Progress as server-sent events. */
@Path("/api")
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
    public Uni<Void> snapshots(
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
        return scopes.of(queue, group)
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
        Buffer status = frame(Buffer.buffer(snapshot.json().length + 32), "status", snapshot.json(), null);
        return snapshot.done()
                ? List.of(status, frame(Buffer.buffer(), DONE, snapshot.summary(), DONE), Buffer.buffer())
                : List.of(status);
    }

    @GET
    @Path("/events")
    public Uni<Void> events(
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
        return scopes.of(queue, group)
                .chain(scope -> (cursor < 0 ? history.now() : Uni.createFrom().item(cursor))
                        .chain(start -> streams.sendEvents(
                                response, history.after(scope, start).map(StreamResource::framesOf))));
    }

    private static Buffer framesOf(EventTable.Page page) {
        Buffer frames = Buffer.buffer();
        if (page.reset()) {
            String cursor = String.valueOf(page.through());
            return frame(
                    frames,
                    "reset",
                    Json.write(json -> {
                        json.writeStartObject();
                        json.writeNumberField("after", page.through());
                        json.writeEndObject();
                    }),
                    cursor);
        }
        page.events().forEach(event -> frame(frames, "task", dataOf(event), String.valueOf(event.id())));
        return page.events().isEmpty() ? frames.appendString(": idle\n\n") : frames;
    }

    private static byte[] dataOf(Event event) {
        return Json.write(json -> {
            json.writeStartObject();
            json.writeStringField("id", event.taskId());
            json.writeStringField("status", event.status().wireName());
            json.writeStringField("queue", event.queue());
            json.writeStringField("group", event.group().isEmpty() ? null : event.group());
            json.writeStringField("error", event.error());
            Json.time(json, "at", event.at());
            json.writeEndObject();
        });
    }

    static Buffer frame(Buffer into, String event, byte[] data, @Nullable String id) {
        return into.appendString("event: " + event + "\ndata: ")
                .appendBytes(data)
                .appendString(id == null ? "\n\n" : "\nid: " + id + "\n\n");
    }
}
