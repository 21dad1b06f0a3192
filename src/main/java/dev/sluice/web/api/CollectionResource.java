package dev.sluice.web.api;

import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Tenant;
import dev.sluice.notes.NoteSearch;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.wire.MalformedAnswer;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import dev.sluice.support.json.RawJson;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.LiveCalls;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.function.Supplier;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** Searches the notes that digests have put into a collection. */
@Path("/api")
@Tag(ref = "Tasks")
public class CollectionResource {
    private static final int MAX_BYTES = 64 << 10;
    private static final int DEFAULT_LIMIT = 10;
    private static final int MOST_FOUND = 100;

    private static final class Search {
        String query = "";
        int limit = DEFAULT_LIMIT;

        @Nullable
        String model;

        Search(byte[] body) {
            JsonFields.readObject(body, 0, body.length, "A search", (field, json) -> {
                if (json.currentToken() != JsonToken.VALUE_NULL) {
                    switch (field) {
                        case "query" -> query = JsonFields.text(json);
                        case "limit" -> limit = (int) JsonFields.whole(json, 1, MOST_FOUND);
                        case "model" -> model = JsonFields.text(json);
                        default -> throw JsonFields.unknown(field, "a search");
                    }
                }
            });
            if (query.isBlank()) {
                throw ApiError.badField("query", "is required");
            }
        }
    }

    private final NoteSearch notes;
    private final Providers providers;
    private final LiveCalls calls;

    CollectionResource(NoteSearch notes, Providers providers, LiveCalls calls) {
        this.notes = notes;
        this.providers = providers;
        this.calls = calls;
    }

    @POST
    @Path("/collections/{name}/search")
    @Operation(
            summary = "Find the notes nearest to a text",
            description = "The query is embedded by the model that embedded the notes, as a live call.")
    @RolesAllowed(Caller.WRITER)
    public Uni<NoteList> searchCollection(@RestPath String name, RoutingContext context) {
        Params.only(context.request());
        String collection = Caller.of(context).stored("name", name);
        return RequestBody.parse(context.request(), MAX_BYTES, "A search", Search::new)
                .chain(search -> onWorker(() -> notes.modelOf(collection, search.model))
                        .chain(model -> embed(search.query, model, context)
                                .chain(vector ->
                                        onWorker(() -> notes.nearest(collection, model, vector, search.limit)))))
                .map(found -> new NoteList(found.stream()
                        .map(each -> new FoundNote(Tenant.shown(each.id()), each.score(), new RawJson(each.note())))
                        .toList()));
    }

    private Uni<float[]> embed(String query, String model, RoutingContext context) {
        providers.require(model, "model");
        var call = LiveCalls.Call.of(Endpoint.EMBEDDINGS, WireFormat.OPENAI.embeddingRequest(model, List.of(query)));
        return calls.send(call, null, context, (outcome, memory) -> {
                    ProviderFailure failure = outcome.failure();
                    if (failure != null) {
                        throw new ApiError(
                                LiveCalls.statusFor(failure), "The query was not embedded: " + failure.detail());
                    }
                    return Uni.createFrom()
                            .item(WireFormat.OPENAI
                                    .embeddings(outcome.body())
                                    .get(0)
                                    .vector());
                })
                .onFailure(MalformedAnswer.class)
                .transform(malformed -> new ApiError(502, String.valueOf(malformed.getMessage())));
    }

    private static <T> Uni<T> onWorker(Supplier<T> work) {
        return Uni.createFrom().<T>item(work).runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
    }

    @RegisterForReflection
    public record NoteList(List<FoundNote> items) implements ListView {}

    @RegisterForReflection
    record FoundNote(
            @Schema(description = "The digest's id.") String id,

            @Schema(description = "The cosine of the query's vector and the note's.")
            float score,

            @Schema(ref = "Note") RawJson note) {}
}
