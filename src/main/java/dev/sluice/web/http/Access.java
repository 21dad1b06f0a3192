package dev.sluice.web.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.config.ApiKey;
import dev.sluice.config.Settings;
import dev.sluice.support.ApiError;
import io.quarkus.vertx.http.runtime.filters.Filters;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.security.MessageDigest;
import java.util.List;
import java.util.regex.Pattern;

/** Lets in callers with a key or, where no keys are set, programs on this machine that are not someone's web page. */
@Singleton
public final class Access {
    private static final String KEY_NAME = "sluice.keyName";
    private static final String BEARER = "Bearer ";
    private static final int BEFORE_EVERY_ROUTE = 1000;
    private static final Pattern OPEN_PATH =
            Pattern.compile("/|/index\\.html|/favicon\\.ico|/(dashboard|webjars)/.*|/q/health(/.*)?");
    private static final Pattern LOOPBACK =
            Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]", Pattern.CASE_INSENSITIVE);

    private final List<ApiKey> keys;

    Access(Settings settings) {
        this.keys = settings.apiKeys();
    }

    /** The name of the caller's key, or an empty one. */
    public static String keyName(RoutingContext context) {
        return context.get(KEY_NAME, "");
    }

    void install(@Observes Filters filters) {
        filters.register(this::guard, BEFORE_EVERY_ROUTE);
    }

    private void guard(RoutingContext context) {
        if (keys.isEmpty()
                ? isLocal(context.request())
                : hasKey(context) || OPEN_PATH.matcher(context.normalizedPath()).matches()) {
            context.next();
        } else if (keys.isEmpty()) {
            Problems.send(
                    context, new ApiError(403, "Without SLUICE_API_KEYS, Sluice answers no foreign Host or Origin."));
        } else {
            context.response().putHeader("WWW-Authenticate", "Bearer");
            Problems.send(context, new ApiError(401, "Send one of SLUICE_API_KEYS as \"Authorization: Bearer KEY\"."));
        }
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

    private boolean hasKey(RoutingContext context) {
        String header = context.request().getHeader(HttpHeaders.AUTHORIZATION);
        if (header == null || !header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            return false;
        }
        byte[] presented = header.substring(BEARER.length()).strip().getBytes(UTF_8);
        for (ApiKey key : keys) {
            if (MessageDigest.isEqual(presented, key.secret().getBytes(UTF_8))) {
                context.put(KEY_NAME, key.name());
                return true;
            }
        }
        return false;
    }
}
