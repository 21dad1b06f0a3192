package dev.sluice.web.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.config.ApiKey;
import dev.sluice.config.Settings;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantKey;
import dev.sluice.store.Store;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.support.ApiError;
import io.quarkus.vertx.http.runtime.filters.Filters;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link Caller} of every call: the holder of an operator's or a tenant's key or, where no keys are set, a
 * program on this machine that is not someone's web page.
 */
@Singleton
public final class Access {
    public static final String TENANT_HEADER = "Sluice-Tenant";

    private static final String BEARER = "Bearer ";
    private static final int BEFORE_EVERY_ROUTE = 1000;
    private static final Pattern OPEN_PATH =
            Pattern.compile("/|/index\\.html|/favicon\\.ico|/(dashboard|webjars)/.*|/q/health(/.*)?");
    private static final Pattern LOOPBACK =
            Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]", Pattern.CASE_INSENSITIVE);

    /** Where resources say which role they need. Whatever else needs a key is the operators'. */
    private static final Pattern TENANTS_PATH = Pattern.compile("/(api|v1)/.*|/q/openapi");

    private final List<ApiKey> keys;
    private final Store store;
    private final OpenCalls openCalls;

    Access(Settings settings, Store store) {
        this.keys = settings.apiKeys();
        this.store = store;
        this.openCalls = new OpenCalls(store);
    }

    /** The stored name of the caller's key. */
    public static String keyName(RoutingContext context) {
        return Caller.of(context).keyName();
    }

    void install(@Observes Filters filters) {
        filters.register(context -> guard(context, !store.database().shared()), BEFORE_EVERY_ROUTE);
    }

    /** Unless this replica is {@code upToDate}, a key or a tenant that it does not know may be news from another. */
    private void guard(RoutingContext context, boolean upToDate) {
        try {
            admit(context);
        } catch (ApiError refusal) {
            if (!upToDate && mayBeNews(context, refusal)) {
                catchUp(context);
                return;
            }
            if (refusal.status() == 401) {
                context.response().putHeader("WWW-Authenticate", "Bearer");
            }
            Problems.send(context, refusal);
            return;
        }
        context.next();
    }

    private void admit(RoutingContext context) {
        if (keys.isEmpty() && !isLocal(context.request())) {
            throw new ApiError(403, "Without SLUICE_API_KEYS, Sluice answers no foreign Host or Origin.");
        }
        for (String secret : secretsOf(context)) {
            if (admitsOperator(context, secret) || admitsTenant(context, secret)) {
                return;
            }
        }
        if (keys.isEmpty()) {
            operator(context, "").attachTo(context);
        } else if (!OPEN_PATH.matcher(context.normalizedPath()).matches()) {
            throw new ApiError(
                    401, "Send one of SLUICE_API_KEYS, or a tenant's key, as \"Authorization: Bearer KEY\".");
        }
    }

    private boolean admitsOperator(RoutingContext context, String secret) {
        byte[] presented = secret.getBytes(UTF_8);
        for (ApiKey key : keys) {
            if (MessageDigest.isEqual(presented, key.secret().getBytes(UTF_8))) {
                operator(context, key.name()).attachTo(context);
                return true;
            }
        }
        return false;
    }

    private Caller operator(RoutingContext context, String keyName) {
        Tenant named = namedTenant(context);
        Tenant tenant = named == null
                ? Tenant.DEFAULT
                : store.controls().tenants().require(named).tenant();
        return new Caller(tenant, Caller.OPERATOR, tenant.stored(keyName), named == null);
    }

    private boolean admitsTenant(RoutingContext context, String secret) {
        TenantKey key = secret.startsWith(TenantKey.PREFIX)
                ? store.controls().tenants().keysByHash().get(TenantKey.hashOf(secret))
                : null;
        if (key == null) {
            return false;
        }
        Caller caller = Caller.of(key);
        Tenant named = namedTenant(context);
        String path = context.normalizedPath();
        if (named != null && !named.equals(key.tenant())) {
            throw new ApiError(403, "Only an operator's key can act in another tenant.");
        } else if (!TENANTS_PATH.matcher(path).matches()
                && !OPEN_PATH.matcher(path).matches()) {
            throw caller.forbidden();
        }
        caller.attachTo(context);
        openCalls.add(context, key);
        return true;
    }

    /** An empty or repeated header must not pass for none, which would turn the call on the operators' own data. */
    private static @Nullable Tenant namedTenant(RoutingContext context) {
        MultiMap headers = context.request().headers();
        return headers.contains(TENANT_HEADER)
                ? Tenant.named(TENANT_HEADER, String.join(",", headers.getAll(TENANT_HEADER)))
                : null;
    }

    /** Anthropic's SDKs send their key in a header of its own. */
    private static List<String> secretsOf(RoutingContext context) {
        List<String> secrets = new ArrayList<>(2);
        String bearer = context.request().getHeader(HttpHeaders.AUTHORIZATION);
        if (bearer != null && bearer.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            secrets.add(bearer.substring(BEARER.length()).strip());
        }
        String anthropic = context.request().getHeader("x-api-key");
        if (anthropic != null && context.normalizedPath().startsWith("/v1/")) {
            secrets.add(anthropic.strip());
        }
        return secrets;
    }

    private static boolean mayBeNews(RoutingContext context, ApiError refusal) {
        return refusal.status() == 404
                || (refusal.status() == 401
                        && secretsOf(context).stream().anyMatch(secret -> secret.startsWith(TenantKey.PREFIX)));
    }

    /** A read comes first, so that a stranger cannot make the store write. Any write brings the controls up to date. */
    private void catchUp(RoutingContext context) {
        Context home = Vertx.currentContext();
        context.request().pause();
        store.query(TenantTable::revision)
                .call(latest -> latest == store.controls().tenants().revision()
                        ? Uni.createFrom().voidItem()
                        : store.write(tx -> latest))
                .emitOn(next -> home.runOnContext(now -> next.run()))
                .subscribe()
                .with(latest -> guard(context, true), failure -> Problems.send(context, Problems.errorOf(failure)));
    }

    /** The Host defeats DNS rebinding, and the Origin a page that posts across sites. */
    private static boolean isLocal(HttpServerRequest request) {
        HostAndPort host = request.authority();
        if (host == null || !LOOPBACK.matcher(host.host()).matches()) {
            return false;
        }
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        return origin == null
                || origin.equalsIgnoreCase(
                        request.scheme() + "://" + host.host() + (host.port() < 0 ? "" : ":" + host.port()));
    }
}
