package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A host and port that callbacks go to. The port is {@link #ANY_PORT} where none was named. */
public record CallbackHost(String host, int port) {
    public static final int ANY_PORT = -1;

    /** Stricter than {@link URI} about logins and escapes, and unlike it takes the underscores of container names. */
    private static final Pattern AUTHORITY =
            Pattern.compile("([a-z0-9._-]{1,253}|\\[[0-9a-f:.]{2,45}])(?::([1-9]\\d{0,4}))?");

    /** Reads {@code host} or {@code host:port}, and returns null for anything else. */
    public static @Nullable CallbackHost parse(String authority) {
        Matcher parts = AUTHORITY.matcher(authority.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return null;
        }
        int port = parts.group(2) == null ? ANY_PORT : Integer.parseInt(parts.group(2));
        return port > 65_535 ? null : new CallbackHost(parts.group(1), port);
    }

    /** Where a callback URL leads. Throws a {@link ApiError} for one that Sluice cannot call. */
    public static CallbackHost of(String callbackUrl) {
        URI url;
        try {
            url = URI.create(callbackUrl);
        } catch (IllegalArgumentException e) {
            throw notAUrl();
        }
        CallbackHost named = url.getRawAuthority() == null ? null : parse(url.getRawAuthority());
        boolean tls = "https".equals(url.getScheme());
        if (named == null || !(tls || "http".equals(url.getScheme())) || !callbackUrl.matches("[!-~]{1,2000}")) {
            throw notAUrl();
        }
        return named.port == ANY_PORT ? new CallbackHost(named.host, tls ? 443 : 80) : named;
    }

    private static ApiError notAUrl() {
        return ApiError.badField(
                "callbackUrl", "must be an http or https URL of at most 2000 ASCII characters, without a login");
    }

    public boolean covers(CallbackHost other) {
        return host.equals(other.host) && (port == ANY_PORT || port == other.port);
    }

    public String authority() {
        return host + ":" + port;
    }
}
