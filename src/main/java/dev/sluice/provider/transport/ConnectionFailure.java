package dev.sluice.provider.transport;

import dev.sluice.config.Proxy;
import dev.sluice.support.Fatal;
import io.netty.handler.proxy.ProxyConnectException;
import io.netty.handler.ssl.NotSslRecordException;
import java.io.IOException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Why no connection came about, in words that say what to mend. Vert.x has one message for every failure of TLS. */
public final class ConnectionFailure extends IOException {
    /** The status with which a proxy asks for credentials. */
    public static final int PROXY_LOGIN_REQUIRED = 407;

    public static final String PROXY_LOGIN_REFUSED =
            "the proxy wants a login: its credentials are missing or wrong in HTTPS_PROXY or HTTP_PROXY";

    private static final long serialVersionUID = 1L;
    private static final int LONGEST_CHAIN = 10;
    /** Tinyproxy answers a wrong login with 401. */
    private static final Set<Integer> LOGIN_STATUSES = Set.of(401, PROXY_LOGIN_REQUIRED);

    /** Only the number, since the words after it are the proxy's own and could repeat anything. */
    private static final Pattern TUNNEL_STATUS = Pattern.compile("status: (\\d{3})");

    ConnectionFailure(Throwable cause, @Nullable Proxy proxy) {
        super(reason(cause) + (proxy == null ? "" : " (through the proxy " + proxy + ")"), cause);
        Fatal.exitIfOutOfMemory(cause);
    }

    private static String reason(Throwable failure) {
        List<Throwable> chain = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(LONGEST_CHAIN)
                .toList();
        Throwable root = chain.get(chain.size() - 1);
        if (chain.stream().anyMatch(SSLException.class::isInstance)) {
            return "TLS failed: " + tlsReason(root);
        }
        Matcher refusal = TUNNEL_STATUS.matcher(String.valueOf(root.getMessage()));
        if (root instanceof ProxyConnectException && refusal.find()) {
            return LOGIN_STATUSES.contains(Integer.valueOf(refusal.group(1)))
                    ? PROXY_LOGIN_REFUSED
                    : "the proxy answered " + refusal.group(1) + " and opened no tunnel";
        }
        return wordsOf(failure);
    }

    private static String tlsReason(Throwable root) {
        if (root instanceof CertPathBuilderException
                || (root instanceof CertPathValidatorException invalid && invalid.getIndex() < 0)) {
            return "the certificate is not signed by an authority that Sluice trusts; add yours with SLUICE_CA_FILE";
        } else if (root instanceof CertificateExpiredException) {
            return "the certificate has expired (" + root.getMessage() + ")";
        } else if (root instanceof CertificateNotYetValidException) {
            return "the certificate is not valid yet (" + root.getMessage() + ")";
        } else if (root instanceof NotSslRecordException) {
            return "the server does not speak TLS on this port; its URL may have to begin with http://";
        }
        return wordsOf(root);
    }

    private static String wordsOf(Throwable failure) {
        return Objects.requireNonNullElse(failure.getMessage(), "the connection was closed");
    }
}
