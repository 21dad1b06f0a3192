package dev.sluice.web.api;

import dev.sluice.model.FinishReason;
import dev.sluice.model.Status;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.support.json.Json;
import dev.sluice.tracker.TaskView;
import dev.sluice.web.api.TaskReader.Listing;
import dev.sluice.web.api.TaskReader.Page;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.ResponseMemory;
import dev.sluice.web.http.Streams;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** Many tasks: a page of them, or all as JSON Lines. */
@Path("/api")
@Tag(ref = "Tasks")
public class TaskListResource {
    private static final String JSON_LINES = "application/x-ndjson";
    private static final int DEFAULT_LIMIT = 100;
    private static final int MOST_IN_A_PAGE = 1000;
    private static final int PAGE_BYTES = 4 << 20;

    /** A reader who stalls holds a page, so an export has small ones. */
    private static final int EXPORT_PAGE_BYTES = 512 << 10;

    private final Scopes scopes;
    private final TaskReader reader;
    private final LargeBodies largeBodies;

    TaskListResource(Scopes scopes, TaskReader reader, LargeBodies largeBodies) {
        this.scopes = scopes;
        this.reader = reader;
        this.largeBodies = largeBodies;
    }

    @GET
    @Path("/tasks")
    @Operation(
            summary = "List or export tasks",
            description = "A page ends early once its bodies pass 4 MB. With `Accept: application/x-ndjson`"
                    + " every match is streamed, a task on each line, and `limit` does not apply.")
    @APIResponse(responseCode = "200", ref = "Tasks")
    @RolesAllowed(Caller.READER)
    public Uni<RestResponse<TaskPage>> listTasks(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String status,
            @RestQuery @Nullable String finishReason,
            @RestQuery("order") @Nullable String orderName,
            @RestQuery @Nullable String after,
            @RestQuery @Nullable String limit,
            @RestQuery @Nullable String bodies,
            @RestHeader("Accept") @Nullable String accept,
            HttpServerRequest request,
            HttpServerResponse response) {
        Params.only(request, "queue", "group", "status", "finishReason", "order", "after", "limit", "bodies");
        Order order = orderOf(orderName);
        List<Status> statuses =
                status != null ? List.of(Status.named(status)) : order.finishedOnly() ? Status.FINISHED : Status.ALL;
        List<FinishReason> reasons =
                finishReason == null ? FinishReason.ALL : List.of(FinishReason.named(finishReason));
        long cursor = WholeNumbers.parse("after", after, 0, Long.MAX_VALUE, order.start());
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, DEFAULT_LIMIT);
        boolean withBodies = Params.flag("bodies", bodies, true);
        boolean exports = accept != null && accept.contains(JSON_LINES);
        ResponseMemory memory = largeBodies.responseMemory(request);
        return scopes.of(request, queue, group).chain(scope -> {
            var listing = new Listing(
                    scope, statuses, reasons, order, withBodies, exports, exports ? EXPORT_PAGE_BYTES : PAGE_BYTES);
            return exports
                    ? Streams.send(response, JSON_LINES, export(listing, cursor, memory))
                            .replaceWith(RestResponse.<TaskPage>ok())
                    : reader.page(listing, cursor, size, memory).map(page -> RestResponse.ok(TaskPage.of(page, order)));
        });
    }

    private static Order orderOf(@Nullable String name) {
        return switch (name == null ? "arrival" : name) {
            case "arrival" -> Order.ARRIVAL;
            case "newest" -> Order.NEWEST;
            case "finished" -> Order.FINISHED;
            default -> throw ApiError.badField("order", "must be arrival, newest or finished");
        };
    }

    private Multi<Buffer> export(Listing listing, long after, ResponseMemory memory) {
        var cursor = new AtomicLong(after);
        var rows = new AtomicInteger(MOST_IN_A_PAGE);
        return Multi.createBy()
                .repeating()
                .uni(() -> reader.page(listing, cursor.get(), rows.get(), memory)
                        .invoke(page -> {
                            cursor.set(page.cursor());
                            // Few large tasks fill a page, and the rows beyond them would be read again for the next.
                            rows.set(Math.min(MOST_IN_A_PAGE, 1 + page.tasks().size() * 5 / 4));
                        }))
                .whilst(Page::more)
                .onItem()
                .transformToMultiAndConcatenate(page -> Answers.slices(Json.pieces(Json.lines(page.tasks()))));
    }

    @RegisterForReflection
    @Schema(description = "A page of tasks.")
    public record TaskPage(
            List<TaskView> items,

            @Schema(description = "The `after` of the next page, or null at the end.") @Nullable
            String next)
            implements ListView {
        /** Tasks go on finishing, so that order always has a next page. */
        static TaskPage of(Page page, Order order) {
            return new TaskPage(
                    page.tasks(), page.more() || order.finishedOnly() ? String.valueOf(page.cursor()) : null);
        }
    }
}
