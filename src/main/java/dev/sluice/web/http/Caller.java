package dev.sluice.web.http;

import dev.sluice.model.JobNames;
import dev.sluice.model.Names;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantKey;
import dev.sluice.support.ApiError;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.WebServerRequest;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call, as {@link Access} found. A route turns the caller's names into stored ones here.
 *
 * @param role the highest of the three that it has
 * @param keyName a stored name, so that whatever records it also tells the tenant
 * @param oversees whether its overview and usage cover every tenant: an operator who has named none
 */
public record Caller(Tenant tenant, String role, String keyName, boolean oversees) {
    /** May read its tenant's data. */
    public static final String READER = "reader";

    /** May also change that data, and spend. */
    public static final String WRITER = "writer";

    /** May do anything. A route that names no role needs this one. */
    public static final String OPERATOR = "operator";

    private static final String KEY = "sluice.caller";

    static Caller of(TenantKey key) {
        return new Caller(
                key.tenant(), key.readOnly() ? READER : WRITER, key.tenant().stored(key.name()), false);
    }

    public static Caller of(RoutingContext call) {
        return Objects.requireNonNull(call.get(KEY));
    }

    public static Caller of(HttpServerRequest request) {
        return of(((WebServerRequest) request).routingContext());
    }

    /** Null on a path that needs no key. */
    static @Nullable Caller ifAny(RoutingContext call) {
        return call.get(KEY);
    }

    void attachTo(RoutingContext call) {
        call.put(KEY, this);
    }

    /** Checks a name that the caller gave in this field, and returns it as it is stored. */
    public String stored(String field, String name) {
        return tenant.stored(Names.check(field, name));
    }

    /** The same for an id that Sluice gave, where any other text is simply not found. */
    public String given(String id) {
        return tenant.stored(id.startsWith(Tenant.MARK) ? Names.check("id", id) : id);
    }

    public String job(String name) {
        return JobNames.stored(tenant, name);
    }

    /** Its own scope or, for one who oversees and has named no group, the same of every tenant. */
    public Scope overseen(Scope own) {
        return oversees && own.group() == null ? new Scope(own.queue(), null) : own;
    }

    Set<String> roles() {
        return switch (role) {
            case OPERATOR -> Set.of(OPERATOR, WRITER, READER);
            case WRITER -> Set.of(WRITER, READER);
            default -> Set.of(READER);
        };
    }

    /** For a route on the router, which {@code @RolesAllowed} does not reach. */
    public void require(String needed) {
        if (!roles().contains(needed)) {
            throw forbidden();
        }
    }

    ApiError forbidden() {
        return new ApiError(
                403,
                role.equals(READER)
                        ? "This key may only read its tenant's data."
                        : "This route is for operators, whose keys are in SLUICE_API_KEYS.");
    }
}
