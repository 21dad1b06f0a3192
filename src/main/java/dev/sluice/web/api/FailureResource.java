package dev.sluice.web.api;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.sluice.store.StoreReader;
import dev.sluice.store.tasks.FailureCounts;
import dev.sluice.store.tasks.FailureCounts.Count;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Params;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.LinkedHashMap;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Why tasks failed, in sum. */
@Path("/api")
@Tag(ref = "Progress")
public class FailureResource {
    private final StoreReader store;
    private final Scopes scopes;

    FailureResource(StoreReader store, Scopes scopes) {
        this.store = store;
        this.scopes = scopes;
    }

    @GET
    @Path("/queue/failures")
    @Operation(summary = "Count the failed tasks by reason", description = "Of every stored task, the commonest first.")
    @RolesAllowed(Caller.READER)
    public Uni<FailureList> countFailures(
            @RestQuery @Nullable String queue, @RestQuery @Nullable String group, HttpServerRequest request) {
        Params.only(request, "queue", "group");
        return scopes.of(request, queue, group)
                .chain(scope -> store.query(sql -> FailureCounts.of(sql, scope)))
                .map(counts -> new FailureList(counts.stream()
                        .collect(groupingBy(count -> count.failure().code(), LinkedHashMap::new, toList()))
                        .values()
                        .stream()
                        .map(FailureCount::of)
                        .toList()));
    }

    @RegisterForReflection
    public record FailureList(List<FailureCount> items) {}

    @RegisterForReflection
    record FailureCount(
            @Schema(ref = "ErrorCode") String errorCode,
            long tasks,

            @Schema(description = "The three commonest messages.")
            List<MessageCount> errors) {
        static FailureCount of(List<Count> ofOneCode) {
            Count first = ofOneCode.get(0);
            return new FailureCount(
                    first.failure().code(),
                    first.tasksWithCode(),
                    ofOneCode.stream()
                            .map(count -> new MessageCount(count.failure().message(), count.tasks()))
                            .toList());
        }
    }

    @RegisterForReflection
    record MessageCount(String error, long tasks) {}
}
