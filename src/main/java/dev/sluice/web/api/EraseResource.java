package dev.sluice.web.api;

import dev.sluice.lifecycle.Erasure;
import dev.sluice.model.Names;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.Params;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Erasing a task or a group. */
@Path("/api")
public class EraseResource {
    private final Scopes scopes;
    private final Erasure erasure;

    EraseResource(Scopes scopes, Erasure erasure) {
        this.scopes = scopes;
        this.erasure = erasure;
    }

    @DELETE
    @Path("/tasks/{id}")
    public Uni<Void> task(@RestPath String id) {
        return erasure.task(Names.check("id", id));
    }

    @DELETE
    @Path("/tasks")
    public Uni<Void> group(
            @RestQuery @Nullable String group, @RestQuery @Nullable String queue, HttpServerRequest request) {
        Params.only(request, "group", "queue");
        if (group == null) {
            throw ApiError.badField("group", "is required: it names the tasks to erase");
        }
        return scopes.of(queue, group).chain(erasure::group);
    }
}
