package dev.sluice.web.api;

import dev.sluice.lifecycle.Erasure;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Params;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Erasing a task or a group. */
@Path("/api")
@Tag(ref = "Tasks")
public class EraseResource {
    private final Scopes scopes;
    private final Erasure erasure;

    EraseResource(Scopes scopes, Erasure erasure) {
        this.scopes = scopes;
        this.erasure = erasure;
    }

    @DELETE
    @Path("/tasks/{id}")
    @Operation(
            summary = "Erase a finished task",
            description = "Its input, answers, vectors and error text go. The sums of usage stay."
                    + " A batch's task gets a 409 until the batch has ended.")
    @APIResponse(responseCode = "204", description = "Erased.")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> eraseTask(@RestPath String id, HttpServerRequest request) {
        return erasure.task(Caller.of(request).stored("id", id));
    }

    @DELETE
    @Path("/tasks")
    @Operation(
            summary = "Erase a group's tasks",
            description = "Every task of the group must be finished, and so must its batch, if it is one.")
    @APIResponse(responseCode = "204", description = "Erased.")
    @APIResponse(responseCode = "404", ref = "NotFound")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> eraseGroup(
            @RestQuery @Nullable String group, @RestQuery @Nullable String queue, HttpServerRequest request) {
        Params.only(request, "group", "queue");
        if (group == null) {
            throw ApiError.badField("group", "is required: it names the tasks to erase");
        }
        return scopes.of(request, queue, group).chain(erasure::group);
    }
}
