package dev.sluice.web.api;

import dev.sluice.model.Tenant;
import dev.sluice.store.StoreReader;
import dev.sluice.store.notes.CellTable;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;

/** The collections that can be searched. */
@Path("/api")
@Tag(ref = "Tasks")
public class CollectionListResource {
    private final StoreReader store;

    CollectionListResource(StoreReader store) {
        this.store = store;
    }

    @GET
    @RolesAllowed(Caller.READER)
    @Path("/collections")
    @Operation(
            summary = "List the collections that have notes, by name",
            description = "A collection has an item for each model that has embedded its notes.")
    public Uni<CollectionList> listCollections(HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Caller.of(request).tenant();
        return store.query(sql -> CellTable.collections(sql, tenant))
                .map(sizes -> new CollectionList(sizes.stream()
                        .map(size -> new CollectionView(Tenant.shown(size.collection()), size.model(), size.notes()))
                        .toList()));
    }

    @RegisterForReflection
    public record CollectionList(List<CollectionView> items) implements ListView {}

    @RegisterForReflection
    record CollectionView(String name, String model, long notes) {}
}
