package dev.sluice.web.api;

import dev.sluice.model.Names;
import dev.sluice.model.Tenant;
import dev.sluice.store.StoreReader;
import dev.sluice.store.queues.GroupList;
import dev.sluice.store.queues.GroupList.Having;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.web.api.OverviewView.GroupProgress;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Params;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** The dashboard's list of groups. */
@Path("/api")
@Tag(ref = "Progress")
public class GroupProgressResource {
    private static final int DEFAULT_LIMIT = 25;
    private static final int MOST_IN_A_PAGE = 100;

    private final StoreReader store;
    private final Scopes scopes;
    private final GroupOverviews groups;

    GroupProgressResource(StoreReader store, Scopes scopes, GroupOverviews groups) {
        this.store = store;
        this.scopes = scopes;
        this.groups = groups;
    }

    @GET
    @Path("/overview/groups")
    @Operation(
            summary = "List the groups by name, each with its snapshot",
            description = "A group is listed once and whole, in however many queues it is.")
    @RolesAllowed(Caller.READER)
    public Uni<GroupProgressPage> listGroupProgress(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String having,
            @RestQuery @Nullable String search,
            @RestQuery @Nullable String limit,
            @RestQuery @Nullable String after,
            HttpServerRequest request) {
        Params.only(request, "queue", "having", "search", "limit", "after");
        Having wanted = havingOf(having);
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, DEFAULT_LIMIT);
        String part = search == null ? "" : Names.check("search", search);
        Caller caller = Caller.of(request);
        // In a list of everyone's groups the cursor is a stored name.
        String own = after == null ? "" : Names.check("after", caller.oversees() ? Tenant.shown(after) : after);
        String start =
                after != null && caller.oversees() ? after : caller.tenant().stored(own);
        return scopes.of(request, queue, null)
                .chain(scope ->
                        store.query(sql -> GroupList.page(sql, caller.overseen(scope), wanted, part, start, size + 1)))
                .chain(names -> groups.of(names.stream().limit(size).toList())
                        .map(items -> new GroupProgressPage(
                                items, names.size() > size ? cursorOf(names.get(size - 1), caller) : null)));
    }

    private static String cursorOf(String group, Caller caller) {
        return caller.oversees() ? group : Tenant.shown(group);
    }

    private static Having havingOf(@Nullable String name) {
        if (name == null) {
            return Having.ANY;
        }
        return switch (name) {
            case "active" -> Having.ACTIVE;
            case "failed" -> Having.FAILED;
            default -> throw ApiError.badField("having", "must be active or failed");
        };
    }

    @RegisterForReflection
    public record GroupProgressPage(
            List<GroupProgress> items,

            @Schema(description = "The `after` of the next page, or null at the end.") @Nullable
            String next) {}
}
