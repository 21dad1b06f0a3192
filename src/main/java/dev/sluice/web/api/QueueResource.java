package dev.sluice.web.api;

import dev.sluice.lifecycle.QueuePatch;
import dev.sluice.store.Store;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.support.Scheduler;
import dev.sluice.web.api.QueueView.Spending;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** Queues and their limits. */
@Path("/api")
@Tag(ref = "Queues")
public class QueueResource {
    private static final int MAX_BYTES = 64 << 10;

    private final Store store;
    private final Scheduler loop;

    QueueResource(Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
    }

    @GET
    @Path("/queues")
    @Operation(summary = "List the queues, by name")
    public Uni<QueueList> listQueues() {
        return store.query(sql -> {
            Spending spending = Spending.read(sql, loop.now());
            return new QueueList(QueueTable.all(sql).stream()
                    .map(queue -> QueueView.of(queue, spending))
                    .toList());
        });
    }

    @PUT
    @Path("/queues/{name}")
    @Operation(
            summary = "Create a queue, or change the settings that are sent",
            description = "A new queue has no limits. There can be 1,000 queues.")
    public Uni<QueueView> putQueue(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        return RequestBody.parse(request, MAX_BYTES, "A queue", body -> new QueuePatch(name, body))
                .chain(patch -> store.write(tx -> QueueView.of(patch.apply(tx), Spending.read(tx.sql(), tx.now()))));
    }

    @RegisterForReflection
    public record QueueList(List<QueueView> items) implements ListView {}
}
