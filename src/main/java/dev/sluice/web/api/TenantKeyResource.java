package dev.sluice.web.api;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.model.Names;
import dev.sluice.model.NumberedIds;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantKey;
import dev.sluice.model.Tenants;
import dev.sluice.store.Store;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.ResponseStatus;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** The keys of tenants. */
@Path("/api")
@Tag(ref = "Tenants")
public class TenantKeyResource {
    private static final int MAX_BYTES = 64 << 10;
    private static final int MOST_KEYS = 1000;
    private static final int SECRET_BYTES = 32;

    private static final class NewKey {
        String name = "";
        boolean readOnly;

        NewKey(byte[] body) {
            if (body.length > 0) {
                JsonFields.readObject(body, 0, body.length, "A key", (field, json) -> {
                    switch (field) {
                        case "name" -> name = Names.check(field, JsonFields.text(json));
                        case "readOnly" -> readOnly = JsonFields.flag(json);
                        default -> throw JsonFields.unknown(field, "a key");
                    }
                });
            }
        }
    }

    private final Store store;

    TenantKeyResource(Store store) {
        this.store = store;
    }

    @POST
    @Path("/tenants/{name}/keys")
    @Operation(summary = "Make a key for a tenant", description = "The key is shown once, and only its hash is stored.")
    @ResponseStatus(201)
    @APIResponse(
            responseCode = "201",
            description = "The key.",
            content = @Content(mediaType = "application/json", schema = @Schema(implementation = KeyView.class)))
    @APIResponse(responseCode = "409", ref = "Conflict")
    public Uni<KeyView> createKey(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Tenant.named("name", name);
        if (tenant.isDefault()) {
            throw new ApiError(409, "The keys of default are the operators', which SLUICE_API_KEYS lists.");
        }
        byte[] random = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(random);
        String secret = TenantKey.PREFIX + HexFormat.of().formatHex(random);
        request.response().putHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        return RequestBody.parse(request, MAX_BYTES, "A key", NewKey::new)
                .chain(wanted -> store.write(tx -> {
                    if (keysOf(tx.controls().tenants(), tenant).size() >= MOST_KEYS) {
                        throw new ApiError(400, "A tenant can have at most " + MOST_KEYS + " keys.");
                    }
                    var key = new TenantKey(
                            NumberedIds.KEY.create(tx.nextSeq()),
                            tenant,
                            wanted.name,
                            wanted.readOnly,
                            TenantKey.hashOf(secret),
                            tx.now());
                    TenantTable.addKey(tx, key);
                    return KeyView.of(key, secret);
                }));
    }

    @GET
    @Path("/tenants/{name}/keys")
    @Operation(summary = "List a tenant's keys, oldest first")
    public Uni<KeyList> listKeys(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Tenant.named("name", name);
        return store.query(sql ->
                new KeyList(keysOf(TenantTable.read(sql, store.controls().tenants()), tenant).stream()
                        .map(key -> KeyView.of(key, null))
                        .toList()));
    }

    @DELETE
    @Path("/tenants/{name}/keys/{id}")
    @Operation(
            summary = "Revoke a key",
            description = "It stops on every replica within 2 s, and its open calls are cut off. Its tasks go on.")
    @APIResponse(responseCode = "204", description = "Revoked.")
    public Uni<Void> revokeKey(@RestPath String name, @RestPath String id, HttpServerRequest request) {
        Params.only(request);
        Tenant tenant = Tenant.named("name", name);
        return store.write(tx -> {
                    TenantKey revoked = keysOf(tx.controls().tenants(), tenant).stream()
                            .filter(key -> key.id().equals(id))
                            .findFirst()
                            .orElseThrow(() -> new ApiError(404, "The tenant has no key with this id."));
                    TenantTable.revoke(tx, revoked);
                    return revoked;
                })
                .replaceWithVoid();
    }

    private static List<TenantKey> keysOf(Tenants tenants, Tenant tenant) {
        return tenants.keysOf(tenants.require(tenant).tenant());
    }

    @RegisterForReflection
    public record KeyView(
            String id,
            @Nullable String name,
            boolean readOnly,
            Instant createdAt,

            @JsonInclude(NON_NULL) @Schema(description = "Only in the answer that makes it.") @Nullable
            String key) {

        static KeyView of(TenantKey key, @Nullable String secret) {
            return new KeyView(
                    key.id(),
                    key.name().isEmpty() ? null : key.name(),
                    key.readOnly(),
                    Instant.ofEpochMilli(key.createdAt()),
                    secret);
        }
    }

    @RegisterForReflection
    public record KeyList(List<KeyView> items) implements ListView {}
}
