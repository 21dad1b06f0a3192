package dev.sluice.web.api;

import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.support.json.JsonFields;
import dev.sluice.tracker.Snapshot;
import dev.sluice.tracker.Tracker;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** How a queue or group stands, and cancelling or retrying all of it. */
@Path("/api")
@Tag(ref = "Progress")
public class ProgressResource {
    private static final int DEFAULT_TASKS = 50;
    private static final int MOST_TASKS = 1000;
    private static final int MOST_BODY_BYTES = 64 << 10;

    private final Scopes scopes;
    private final Tracker tracker;
    private final TaskCommands commands;

    ProgressResource(Scopes scopes, Tracker tracker, TaskCommands commands) {
        this.scopes = scopes;
        this.tracker = tracker;
        this.commands = commands;
    }

    static int tasksShown(@Nullable String tasks) {
        return (int) WholeNumbers.parse("tasks", tasks, 0, MOST_TASKS, DEFAULT_TASKS);
    }

    @GET
    @Path("/queue/status")
    @Operation(summary = "Take a snapshot")
    @RolesAllowed(Caller.READER)
    public Uni<Snapshot> getSnapshot(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String tasks,
            HttpServerRequest request) {
        Params.only(request, "queue", "group", "tasks");
        int shown = tasksShown(tasks);
        return scopes.of(request, queue, group).chain(scope -> tracker.snapshot(scope, shown));
    }

    @POST
    @Path("/queue/cancel")
    @Operation(
            summary = "Cancel waiting tasks",
            description = "With no filter, only those of the `default` queue."
                    + " A batch that is still validating is cancelled if its tasks would match.")
    @RolesAllowed(Caller.WRITER)
    public Uni<Cancelled> cancelTasks(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String running,
            @RestQuery @Nullable String tasks,
            HttpServerRequest request) {
        Params.only(request, "queue", "group", "running", "tasks");
        boolean aborts = Params.flag("running", running, false);
        int shown = tasksShown(tasks);
        return touched(queue, group, false, request)
                .chain(scope -> commands.cancelAll(scope, aborts)
                        .chain(cancelled ->
                                tracker.snapshot(scope, shown).map(snapshot -> new Cancelled(cancelled, snapshot))));
    }

    @POST
    @Path("/queue/retry")
    @Operation(
            summary = "Queue failed or cancelled tasks again",
            description = "With no filter and without `all`, only those of the `default` queue.")
    @RolesAllowed(Caller.WRITER)
    public Uni<Retried> retryTasks(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery("status") @Nullable String statusName,
            @RestQuery @Nullable String all,
            HttpServerRequest request) {
        Params.only(request, "queue", "group", "status", "all");
        Status status = statusName == null ? Status.FAILED : Status.named(statusName);
        if (status != Status.FAILED && status != Status.CANCELLED) {
            throw ApiError.badField("status", "must be failed or cancelled");
        }
        return touched(queue, group, Params.flag("all", all, false), request)
                .chain(scope -> commands.retryAll(scope, status))
                .map(Retried::new);
    }

    /** With no filter only the default queue, so that one client's "cancel" cannot end everyone's backlog. */
    private Uni<Scope> touched(
            @Nullable String queue, @Nullable String group, boolean everyQueue, HttpServerRequest request) {
        String only = queue == null && group == null && !everyQueue ? QueueSettings.DEFAULT : queue;
        return RequestBody.parse(request, MOST_BODY_BYTES, "The body", ProgressResource::requireNoFields)
                .chain(() -> scopes.of(request, only, group));
    }

    /** A filter that was sent in the body and passed over would turn the call on other tasks. */
    private static byte[] requireNoFields(byte[] body) {
        if (body.length > 0) {
            JsonFields.readObject(body, 0, body.length, "The body", (field, json) -> {
                throw ApiError.badField(field, "cannot be in the body: this route takes query parameters");
            });
        }
        return body;
    }

    @RegisterForReflection
    public record Cancelled(long cancelled, Snapshot queue) {}

    @RegisterForReflection
    public record Retried(long retried) {}
}
