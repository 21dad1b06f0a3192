package dev.sluice.web.api;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.model.Names;
import dev.sluice.model.Task;
import dev.sluice.model.Usage;
import dev.sluice.store.StoreReader;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.json.Json;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.Params;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.io.IOException;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** One stored task at a time. */
@Path("/api")
public class TaskResource {
    private final StoreReader store;
    private final TaskReader reader;
    private final TaskCommands commands;
    private final LargeBodies largeBodies;

    TaskResource(StoreReader store, TaskReader reader, TaskCommands commands, LargeBodies largeBodies) {
        this.store = store;
        this.reader = reader;
        this.commands = commands;
        this.largeBodies = largeBodies;
    }

    @GET
    @Path("/tasks/{id}")
    public Uni<RestResponse<byte[]>> read(
            @RestPath String id, @RestQuery("wait") @Nullable String waitSeconds, HttpServerRequest request) {
        Params.only(request, "wait");
        return reader.await(Names.check("id", id), Params.waitMs(waitSeconds), largeBodies.turnToAnswer(request))
                .chain(view -> Answers.withBodies(request.response(), view::write));
    }

    @POST
    @Path("/tasks/{id}/cancel")
    public Uni<RestResponse<byte[]>> cancel(@RestPath String id, HttpServerRequest request) {
        return commands.cancel(Names.check("id", id)).chain(task -> show(task, request));
    }

    @POST
    @Path("/tasks/{id}/retry")
    public Uni<RestResponse<byte[]>> retry(@RestPath String id, HttpServerRequest request) {
        return commands.retry(Names.check("id", id)).chain(task -> show(task, request));
    }

    private Uni<RestResponse<byte[]>> show(Task task, HttpServerRequest request) {
        return reader.of(task, largeBodies.turnToAnswer(request))
                .chain(view -> Answers.withBodies(request.response(), view::write));
    }

    @GET
    @Path("/tasks/{id}/requests")
    public Uni<RestResponse<byte[]>> requests(@RestPath String id) {
        Names.check("id", id);
        return store.query(sql -> Ledger.of(sql, TaskReader.require(sql, id).seq()))
                .map(lines -> Answers.items(lines, TaskResource::writeRequest));
    }

    private static void writeRequest(JsonGenerator json, Ledger.Line line) throws IOException {
        Ledger.Ending ending = line.ending();
        json.writeStartObject();
        json.writeStringField("step", line.step());
        json.writeStringField("provider", line.provider());
        json.writeStringField("model", line.model());
        Json.time(json, "sentAt", line.sentAt());
        Json.number(json, "duration", ending == null ? null : ending.durationMs());
        Json.number(json, "status", ending == null || ending.status() == 0 ? null : (long) ending.status());
        json.writeStringField("outcome", ending == null ? "unknown" : ending.outcome());
        json.writeStringField("error", line.error());
        Usage.write(json, ending == null ? null : ending.usage());
        json.writeStringField("providerRequestId", ending == null ? null : ending.providerRequestId());
        json.writeEndObject();
    }
}
