package dev.sluice.web.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Tenant;
import dev.sluice.model.UsageView;
import dev.sluice.store.StoreReader;
import dev.sluice.store.ledger.GroupUsage;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.queues.CountTable.Group;
import dev.sluice.store.queues.CountTable.Place;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import dev.sluice.support.WholeNumbers;
import dev.sluice.tracker.CountsView;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.Base64;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** The groups that have tasks. */
@Path("/api")
@Tag(ref = "Progress")
public class GroupResource {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MOST_IN_A_PAGE = 1000;
    /** No name holds it. */
    private static final String SEPARATOR = "\0";

    private final StoreReader store;
    private final Scheduler loop;
    private final Scopes scopes;

    GroupResource(StoreReader store, Scheduler loop, Scopes scopes) {
        this.store = store;
        this.loop = loop;
        this.scopes = scopes;
    }

    @GET
    @Path("/groups")
    @Operation(
            summary = "List the groups that have tasks",
            description = "Active groups first, longest active at the top, then those that changed last."
                    + " A group has an item for each queue that it is in.")
    @RolesAllowed(Caller.READER)
    public Uni<GroupPage> listGroups(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String limit,
            @RestQuery @Nullable String after,
            HttpServerRequest request) {
        Params.only(request, "queue", "limit", "after");
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, DEFAULT_LIMIT);
        Place start = after == null ? Place.START : placeOf(after);
        return scopes.of(request, queue, null)
                .chain(scope -> store.query(sql -> {
                    List<Group> found = CountTable.listed(sql, scope, start, size + 1);
                    var usage =
                            new GroupUsage(sql, found.stream().map(Group::group).toList());
                    return new GroupPage(
                            found.stream()
                                    .limit(size)
                                    .map(group -> GroupView.of(
                                            group,
                                            usage,
                                            BudgetView.of(sql, BudgetScope.ofGroup(group.group()), loop.now())))
                                    .toList(),
                            found.size() > size ? cursorOf(found.get(size - 1).place()) : null);
                }));
    }

    private static String cursorOf(Place place) {
        String parts = place.standing() + SEPARATOR + place.group() + SEPARATOR + place.queue();
        return Base64.getUrlEncoder().withoutPadding().encodeToString(parts.getBytes(UTF_8));
    }

    private static Place placeOf(String cursor) {
        try {
            String[] parts = new String(Base64.getUrlDecoder().decode(cursor), UTF_8).split(SEPARATOR, -1);
            return new Place(Long.parseLong(parts[0]), parts[1], parts[2]);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw ApiError.badField("after", "must be the next of an earlier page");
        }
    }

    @RegisterForReflection
    public record GroupPage(
            List<GroupView> items,

            @Schema(description = "The `after` of the next page, or null at the end.") @Nullable
            String next)
            implements ListView {}

    @RegisterForReflection
    record GroupView(
            String group,
            String queue,
            @JsonUnwrapped CountsView counts,
            UsageView usage,
            @Nullable BudgetView budget) {
        static GroupView of(Group group, GroupUsage usage, @Nullable BudgetView budget) {
            return new GroupView(
                    Tenant.shown(group.group()),
                    group.queue(),
                    CountsView.of(group.counts()),
                    usage.of(group.group(), group.queue()),
                    budget);
        }
    }
}
