package dev.sluice.web.openai;

import dev.sluice.batch.BatchSpecParser;
import dev.sluice.model.NumberedIds;
import dev.sluice.model.Tenant;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.RequestBody;
import dev.sluice.web.http.Traceparent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** OpenAI's Batch API. Each call is only a read or a write: {@link BatchKeeper} does the work. */
@Path("/v1/batches")
@Tag(ref = "Batch")
public class BatchResource {
    private static final int MAX_BYTES = 64 << 10;
    private static final int DEFAULT_LIMIT = 20;
    private static final int MOST_IN_A_PAGE = 100;

    private final Store store;

    BatchResource(Store store) {
        this.store = store;
    }

    @POST
    @Operation(
            summary = "Run a file as a batch",
            description = "Its lines become tasks in the `bulk` queue, in a group named by the batch's id.")
    @RolesAllowed(Caller.WRITER)
    public Uni<BatchView> createBatch(RoutingContext context) {
        String keyName = Access.keyName(context);
        return RequestBody.parse(
                        context.request(),
                        MAX_BYTES,
                        "A batch's body",
                        body -> BatchSpecParser.parse(body, keyName, Traceparent.of(context)))
                .chain(spec -> store.write(tx -> BatchTable.create(tx, spec, BatchSpecParser.windowMs(spec.window()))))
                .map(batch -> BatchView.of(batch, 0, 0));
    }

    @GET
    @Operation(summary = "List batches, newest first")
    @RolesAllowed(Caller.READER)
    public Uni<OpenAiPage<BatchView>> listBatches(
            @RestQuery @Nullable String after, @RestQuery @Nullable String limit, HttpServerRequest request) {
        Tenant tenant = Caller.of(request).tenant();
        long cursor = NumberedIds.BATCH.cursor(after, Long.MAX_VALUE);
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, DEFAULT_LIMIT);
        return store.query(sql -> BatchTable.page(sql, tenant, cursor, size + 1).stream()
                        .map(batch -> BatchView.read(sql, batch))
                        .toList())
                .map(batches -> OpenAiPage.of(batches, size, BatchView::id));
    }

    @GET
    @Path("/{id}")
    @Operation(summary = "Read a batch")
    @RolesAllowed(Caller.READER)
    public Uni<BatchView> getBatch(String id, HttpServerRequest request) {
        String stored = Caller.of(request).given(id);
        return store.query(sql -> BatchView.read(sql, BatchTable.require(sql, stored)));
    }

    @POST
    @Path("/{id}/cancel")
    @Operation(summary = "Cancel a batch", description = "Requests in flight finish, and their answers are kept.")
    @RolesAllowed(Caller.WRITER)
    public Uni<BatchView> cancelBatch(String id, HttpServerRequest request) {
        String stored = Caller.of(request).given(id);
        return store.write(tx -> {
            StoredBatch batch = BatchTable.require(tx.sql(), stored);
            switch (batch.status()) {
                case "validating", "in_progress" -> BatchTable.cancel(tx, batch);
                case "cancelling", "cancelled" -> {}
                default -> throw new ApiError(409, "Cannot cancel a batch with status '" + batch.status() + "'.");
            }
            return BatchView.read(tx.sql(), BatchTable.require(tx.sql(), stored));
        });
    }
}
