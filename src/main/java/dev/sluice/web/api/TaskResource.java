package dev.sluice.web.api;

import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.model.Task;
import dev.sluice.store.StoreReader;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.tracker.TaskView;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** One stored task at a time. */
@Path("/api")
@Tag(ref = "Tasks")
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
    @Operation(summary = "Read a task, or wait for it")
    @RolesAllowed(Caller.READER)
    public Uni<TaskView> getTask(
            @RestPath String id,
            @RestQuery("wait") @Nullable String waitSeconds,
            @RestQuery @Nullable String bodies,
            HttpServerRequest request) {
        Params.only(request, "wait", "bodies");
        return reader.await(
                Caller.of(request).stored("id", id),
                Params.waitMs(waitSeconds),
                Params.flag("bodies", bodies, true),
                largeBodies.responseMemory(request));
    }

    @POST
    @Path("/tasks/{id}/cancel")
    @Operation(
            summary = "Cancel a task",
            description = "A running task's connection to its provider is closed. A finished task is left as it is.")
    @RolesAllowed(Caller.WRITER)
    public Uni<TaskView> cancelTask(@RestPath String id, HttpServerRequest request) {
        return commands.cancel(Caller.of(request).stored("id", id)).chain(task -> show(task, request));
    }

    @POST
    @Path("/tasks/{id}/retry")
    @Operation(
            summary = "Queue a failed or cancelled task again",
            description = "It keeps its finished steps, gets fresh retries, and loses a deadline that has passed.")
    @APIResponse(responseCode = "200", ref = "Task")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<TaskView> retryTask(@RestPath String id, HttpServerRequest request) {
        return commands.retry(Caller.of(request).stored("id", id)).chain(task -> show(task, request));
    }

    private Uni<TaskView> show(Task task, HttpServerRequest request) {
        return reader.of(task, largeBodies.responseMemory(request));
    }

    @GET
    @Path("/tasks/{id}/requests")
    @Operation(summary = "List a task's requests to providers, oldest first")
    @RolesAllowed(Caller.READER)
    public Uni<RequestList> listRequests(@RestPath String id, HttpServerRequest request) {
        String task = Caller.of(request).stored("id", id);
        return store.query(
                        sql -> LedgerLines.of(sql, TaskReader.require(sql, task).seq()))
                .map(lines ->
                        new RequestList(lines.stream().map(RequestView::of).toList()));
    }

    @RegisterForReflection
    public record RequestList(List<RequestView> items) implements ListView {}
}
