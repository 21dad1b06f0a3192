package dev.sluice.web.api;

import dev.sluice.intake.TaskLoader;
import dev.sluice.intake.TaskParser;
import dev.sluice.model.Names;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.TaskType;
import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.Traceparent;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.ResponseStatus;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Many tasks, or a file of requests, in one call: as JSON Lines or a JSON array. */
@Path("/api")
@Tag(ref = "Tasks")
public class BulkResource {
    private final Store store;
    private final Scopes scopes;
    private final TaskParser parser;
    private final LargeBodies bodies;

    BulkResource(Store store, Scopes scopes, TaskParser parser, LargeBodies bodies) {
        this.store = store;
        this.scopes = scopes;
        this.parser = parser;
        this.bodies = bodies;
    }

    @POST
    @Path("/tasks/bulk")
    @Operation(summary = "Submit many tasks, all or none")
    @ResponseStatus(202)
    @APIResponse(responseCode = "202", ref = "Stored")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<BulkReceipt> submitTasks(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String replace,
            @RestQuery @Nullable String model,
            @RestQuery @Nullable String type,
            RoutingContext context) {
        Params.only(context.request(), "queue", "group", "replace", "model", "type");
        boolean replaces = Params.flag("replace", replace, false);
        var defaults = new TaskParser.Defaults(
                QueueSettings.BULK,
                new Scope(queue, group),
                model == null ? null : Names.check("model", model),
                type == null ? null : requestType(type),
                Access.keyName(context),
                Traceparent.of(context));
        Uni<Scope> scope = scopes.of(context.request(), queue, group);
        return bodies.read(context.request(), TaskLoader.MAX_BYTES, "A bulk request", body -> {
                    scope.await().indefinitely();
                    return TaskLoader.submit(store, body, task -> parser.parseLine(task, defaults), replaces);
                })
                .map(loaded -> new BulkReceipt(loaded.accepted(), loaded.duplicates()));
    }

    private static TaskType requestType(String name) {
        return switch (name) {
            case "chat", "embeddings", "responses", "messages" -> TaskType.named(name);
            default -> throw ApiError.badField("type", "must be chat, embeddings, responses or messages");
        };
    }

    @RegisterForReflection
    @Schema(description = "What became of the tasks.")
    public record BulkReceipt(
            long accepted,

            @Schema(description = "Tasks that were stored before, and are not run again.")
            long duplicates) {}
}
