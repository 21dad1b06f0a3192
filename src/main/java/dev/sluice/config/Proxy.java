package dev.sluice.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP proxy. {@code user} is null if it takes no credentials. */
public record Proxy(String host, int port, @Nullable String user, String password) {
    /** A password may hold anything, even an at sign that was not percent-encoded. */
    private static final Pattern URL = Pattern.compile(
            "(?i)(?:http://)?(?:([^:/]*)(?::(?!//)(.*))?@)?(?:([\\w.-]+)|\\[([0-9a-f:.]+)])(?::([1-9]\\d{0,4}))?/?");

    private static final int HTTP_PORT = 80;

    /** The complaint about a wrong value does not quote it. */
    static Proxy parse(String variable, String url) {
        Matcher parts = URL.matcher(url);
        if (parts.matches()) {
            int port = parts.group(5) == null ? HTTP_PORT : Integer.parseInt(parts.group(5));
            if (port <= Forms.LAST_PORT) {
                return new Proxy(
                        Objects.requireNonNullElse(parts.group(3), parts.group(4)),
                        port,
                        parts.group(1) == null ? null : decoded(parts.group(1)),
                        decoded(Objects.requireNonNullElse(parts.group(2), "")));
            }
        }
        throw Source.wrong(variable, "must be the URL of an HTTP proxy, such as http://user:password@proxy:3128.");
    }

    /** A plus, and a percent sign that begins no escape, stand for themselves. */
    private static String decoded(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }

    /** The forms in which the proxy's error pages could repeat the credentials. */
    public List<String> secrets() {
        return user == null
                ? List.of()
                : List.of(Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8)), password);
    }

    /** Leaves out the credentials. */
    @Override
    public String toString() {
        return host + ":" + port;
    }
}
