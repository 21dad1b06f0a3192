package dev.sluice.web.api;

import dev.sluice.config.Settings;
import dev.sluice.lifecycle.TenantPatch;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.model.Tenants;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tenants.TenantEraser;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Waiters;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.time.Duration;
import java.util.List;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** Tenants, and who the caller is. */
@Path("/api")
@Tag(ref = "Tenants")
public class TenantResource {
    private static final int MAX_BYTES = 256 << 10;
    private static final long LONGEST_ERASURE_MS = Duration.ofHours(1).toMillis();

    private final Store store;
    private final Scheduler loop;
    private final Waiters waiters;
    private final boolean hasKeys;
    private final String version;

    TenantResource(
            Store store,
            Scheduler loop,
            Waiters waiters,
            Settings settings,
            @ConfigProperty(name = "quarkus.application.version") String version) {
        this.store = store;
        this.loop = loop;
        this.waiters = waiters;
        this.hasKeys = !settings.apiKeys().isEmpty();
        this.version = version;
    }

    @GET
    @Path("/me")
    @RolesAllowed(Caller.READER)
    @Operation(summary = "Show the caller's tenant and role, and Sluice's version")
    public Uni<CallerView> getCaller(HttpServerRequest request) {
        Params.only(request);
        Caller caller = Caller.of(request);
        TenantSettings own = store.controls().tenants().require(caller.tenant());
        String key = Tenant.shown(caller.keyName());
        return store.query(sql -> new CallerView(
                own.tenant().name(),
                caller.role(),
                key.isEmpty() ? null : key,
                own.models(),
                own.queues(),
                BudgetView.of(sql, BudgetScope.of(own.tenant()), loop.now()),
                caller.role().equals(Caller.READER) ? null : own.callbackSecret(),
                version));
    }

    @GET
    @Path("/tenants")
    @Operation(summary = "List the tenants", description = "`default` first, and the others by name.")
    public Uni<TenantList> listTenants(HttpServerRequest request) {
        Params.only(request);
        return store.query(sql -> new TenantList(latest(sql).settings().values().stream()
                .filter(tenant -> !tenant.deleted())
                .map(tenant -> view(sql, tenant))
                .toList()));
    }

    @GET
    @Path("/tenants/{name}")
    @Operation(summary = "Read a tenant")
    public Uni<TenantView> getTenant(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Tenant.named("name", name);
        return store.query(sql -> view(sql, latest(sql).require(tenant)));
    }

    @PUT
    @Path("/tenants/{name}")
    @Operation(
            summary = "Create a tenant, or change the settings that are sent",
            description = "A new tenant has the weight 1, and may use every model and queue.")
    @APIResponse(responseCode = "200", description = "The tenant.")
    @APIResponse(responseCode = "409", ref = "Conflict")
    public Uni<TenantView> putTenant(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Tenant.named("name", name);
        if (!hasKeys) {
            throw new ApiError(409, "Without SLUICE_API_KEYS every caller is an operator, so there can be no tenants.");
        }
        return RequestBody.parse(request, MAX_BYTES, "A tenant", body -> new TenantPatch(tenant, body))
                .chain(patch -> store.write(tx -> view(tx.sql(), patch.apply(tx))));
    }

    @DELETE
    @Path("/tenants/{name}")
    @Operation(
            summary = "Delete a tenant, and erase its data",
            description = "Its keys stop at once. It must have no unfinished work.")
    @APIResponse(responseCode = "204", description = "Erased.")
    @APIResponse(responseCode = "409", ref = "Conflict")
    public Uni<Void> deleteTenant(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Tenant.named("name", name);
        if (tenant.isDefault()) {
            throw new ApiError(409, "The operators' tenant cannot be deleted.");
        }
        return store.write(tx -> {
                    if (!isBeingErased(tx.controls(), tenant)) {
                        TenantEraser.begin(
                                tx, tx.controls().tenants().require(tenant).tenant());
                    }
                    return tenant;
                })
                .chain(() -> waiters.until(
                        Uni.createFrom().item(() -> !isBeingErased(store.controls(), tenant)), LONGEST_ERASURE_MS))
                .chain(() -> {
                    if (isBeingErased(store.controls(), tenant)) {
                        throw new ApiError(503, "The tenant is deleted, but its data is still being erased.");
                    }
                    return store.scrubbed();
                });
    }

    private TenantView view(Sql sql, TenantSettings tenant) {
        return new TenantView(
                tenant.tenant().name(),
                tenant.weight(),
                tenant.models(),
                tenant.queues(),
                BudgetView.of(sql, BudgetScope.of(tenant.tenant()), loop.now()),
                tenant.callbackSecret());
    }

    private static boolean isBeingErased(Controls controls, Tenant tenant) {
        TenantSettings settings = controls.tenants().settings().get(tenant);
        return settings != null && settings.deleted();
    }

    /** This replica may not have heard yet of what another has just answered. */
    private Tenants latest(Sql sql) {
        return TenantTable.read(sql, store.controls().tenants());
    }

    @RegisterForReflection
    public record CallerView(
            String tenant,

            @Schema(enumeration = {Caller.OPERATOR, Caller.WRITER, Caller.READER})
            String role,

            @Schema(description = "The key's name.") @Nullable
            String key,

            @Schema(description = "Those that the tenant may use, or null for all.") @Nullable
            List<String> models,

            @Schema(description = "Those that the tenant may use, or null for all.") @Nullable
            List<String> queues,

            @Nullable BudgetView budget,

            @Schema(description = "Null for a read-only key, and in `default`.") @Nullable
            String callbackSecret,

            @Schema(description = "Of the Sluice that answered.")
            String version) {}

    @RegisterForReflection
    @Schema(description = "A tenant's settings, as in `TenantSettings`.")
    public record TenantView(
            String name,
            long weight,
            @Nullable List<String> models,
            @Nullable List<String> queues,
            @Nullable BudgetView budget,
            @Nullable String callbackSecret) {}

    @RegisterForReflection
    public record TenantList(List<TenantView> items) implements ListView {}
}
