package dev.sluice.web.api;

import dev.sluice.intake.TaskLoader;
import dev.sluice.intake.TaskParser;
import dev.sluice.intake.dryrun.BulkDryRun;
import dev.sluice.intake.dryrun.BulkDryRun.BulkEstimate;
import dev.sluice.intake.dryrun.DryRuns;
import dev.sluice.model.Names;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.Traceparent;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** Many tasks, or a file of requests, in one call: as JSON Lines or a JSON array. */
@Path("/api")
@Tag(ref = "Tasks")
public class BulkResource {
    private final Store store;
    private final Scopes scopes;
    private final TaskParser parser;
    private final LargeBodies bodies;
    private final Pipelines pipelines;
    private final DryRuns dryRuns;

    BulkResource(
            Store store, Scopes scopes, TaskParser parser, LargeBodies bodies, Pipelines pipelines, DryRuns dryRuns) {
        this.store = store;
        this.scopes = scopes;
        this.parser = parser;
        this.bodies = bodies;
        this.pipelines = pipelines;
        this.dryRuns = dryRuns;
    }

    @POST
    @Path("/tasks/bulk")
    @Operation(summary = "Submit many tasks, all or none")
    @APIResponse(
            responseCode = "202",
            description = "All are stored.",
            content = @Content(mediaType = "application/json", schema = @Schema(implementation = BulkReceipt.class)))
    @APIResponse(
            responseCode = "200",
            description = "The estimate of a dry run.",
            content = @Content(mediaType = "application/json", schema = @Schema(implementation = BulkEstimate.class)))
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<RestResponse<Object>> submitTasks(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String replace,
            @RestQuery @Nullable String model,
            @RestQuery @Nullable String type,
            @RestQuery @Nullable String tier,
            @RestQuery @Nullable String standardAfter,
            @RestQuery @Nullable String dryRun,
            RoutingContext context) {
        Params.only(context.request(), "queue", "group", "replace", "model", "type", "tier", "standardAfter", "dryRun");
        boolean onlyEstimates = Params.flag("dryRun", dryRun, false);
        boolean replaces = Params.flag("replace", replace, false);
        var defaults = new TaskParser.Defaults(
                QueueSettings.BULK,
                new Scope(queue, group),
                model == null ? null : Names.check("model", model),
                type == null ? null : requestType(type),
                Access.keyName(context),
                Traceparent.of(context),
                TierChoice.of(
                        tier == null ? Tier.STANDARD : Tier.named("tier", tier),
                        standardAfter == null ? 0 : JsonFields.time("standardAfter", standardAfter)));
        Uni<Scope> scope = scopes.of(context.request(), queue, group);
        return bodies.read(context.request(), TaskLoader.MAX_BYTES, "A bulk request", body -> {
            scope.await().indefinitely();
            TaskLoader.Parser lines = task -> parser.parseLine(task, defaults);
            if (onlyEstimates) {
                return RestResponse.ok(BulkDryRun.of(store, pipelines, dryRuns, body, lines, replaces));
            }
            TaskLoader.Loaded loaded = TaskLoader.submit(store, body, lines, replaces);
            return RestResponse.accepted(new BulkReceipt(loaded.accepted(), loaded.duplicates()));
        });
    }

    private static TaskType requestType(String name) {
        return switch (name) {
            case "chat", "embeddings", "responses", "messages" -> TaskType.named(name);
            default -> throw ApiError.badField("type", "must be chat, embeddings, responses or messages");
        };
    }

    @RegisterForReflection
    @Schema(description = "What became of the tasks.")
    public record BulkReceipt(
            long accepted,

            @Schema(description = "Tasks that were stored before, and are not run again.")
            long duplicates) {}
}
