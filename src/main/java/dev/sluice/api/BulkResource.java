package dev.sluice.api;

import dev.sluice.http.Access;
import dev.sluice.http.Answers;
import dev.sluice.http.LargeBodies;
import dev.sluice.http.Params;
import dev.sluice.http.Traceparent;
import dev.sluice.queue.TaskLoader;
import dev.sluice.queue.TaskParser;
import dev.sluice.store.Store;
import dev.sluice.task.Names;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scope;
import dev.sluice.task.TaskType;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** Many tasks, or a file of requests, in one call: as JSON Lines or a JSON array. */
@Path("/api")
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
    public Uni<RestResponse<byte[]>> submit(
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
        Uni<Scope> scope = scopes.of(queue, group);
        return bodies.read(context.request(), TaskLoader.MAX_BYTES, "A bulk request", body -> {
                    scope.await().indefinitely();
                    return TaskLoader.submit(store, body, task -> parser.parseLine(task, defaults), replaces);
                })
                .map(loaded -> Answers.object(202, json -> {
                    json.writeNumberField("accepted", loaded.accepted());
                    json.writeNumberField("duplicates", loaded.duplicates());
                }));
    }

    private static TaskType requestType(String name) {
        return switch (name) {
            case "chat", "embeddings", "responses" -> TaskType.named(name);
            default -> throw Refusal.badField("type", "must be chat, embeddings or responses");
        };
    }
}
