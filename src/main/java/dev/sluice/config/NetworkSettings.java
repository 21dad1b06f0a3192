package dev.sluice.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a company's network asks of Sluice's requests: its proxies, and its own certificate authorities. */
public final class NetworkSettings {
    private static final String CA_FILE = "sluice.ca-file";

    private final @Nullable Proxy forHttp;
    private final @Nullable Proxy forHttps;
    private final DirectHosts direct;
    private final List<Certificate> authorities;

    private NetworkSettings(Map<String, String> environment, List<Certificate> authorities) {
        this.forHttp = proxy(environment, "http_proxy");
        this.forHttps = proxy(environment, "https_proxy");
        this.direct = new DirectHosts(variable(environment, "no_proxy"));
        this.authorities = authorities;
    }

    /** The proxies' variables are read from the environment as it is, since they are other programs' too. */
    public static NetworkSettings of(Map<String, String> environment, @Nullable Path caFile) {
        return new NetworkSettings(environment, caFile == null ? List.of() : certificatesIn(caFile));
    }

    /** Null if the host is reached directly. */
    public @Nullable Proxy proxyFor(boolean tls, String host, int port) {
        Proxy proxy = tls ? forHttps : forHttp;
        return proxy == null || direct.include(host, port) ? null : proxy;
    }

    /** Those to trust besides the usual ones. */
    public List<Certificate> authorities() {
        return authorities;
    }

    private static @Nullable Proxy proxy(Map<String, String> environment, String name) {
        String url = variable(environment, name);
        return url.isEmpty() ? null : Proxy.parse(name, url);
    }

    /** Lower case comes first, as with curl and Python. */
    private static String variable(Map<String, String> environment, String name) {
        String lower = environment.getOrDefault(name, "").strip();
        return lower.isEmpty()
                ? environment.getOrDefault(name.toUpperCase(Locale.ROOT), "").strip()
                : lower;
    }

    private static List<Certificate> certificatesIn(Path file) {
        List<Certificate> found;
        try (InputStream bytes = Files.newInputStream(file)) {
            found = List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(bytes));
        } catch (IOException e) {
            throw Source.wrong(CA_FILE, "cannot be read: " + e);
        } catch (CertificateException e) {
            found = List.of();
        }
        if (found.isEmpty()) {
            throw Source.wrong(CA_FILE, "must hold certificates in PEM, and nothing else.");
        }
        return found;
    }
}
