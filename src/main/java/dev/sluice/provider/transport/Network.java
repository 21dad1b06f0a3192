package dev.sluice.provider.transport;

import dev.sluice.config.NetworkSettings;
import dev.sluice.config.Proxy;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.TrustOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Makes the clients for providers and callbacks, which go through the operator's proxies and trust their authorities. */
public final class Network {
    final Sockets sockets;

    private final Vertx vertx;
    private final NetworkSettings settings;
    private final @Nullable TrustOptions trust;
    private final HostLookup proxyLookup = new HostLookup(InetAddress::getByName);

    public Network(Vertx vertx, NetworkSettings settings) {
        this(vertx, settings, Sockets.openFileLimit());
    }

    Network(Vertx vertx, NetworkSettings settings, long openFileLimit) {
        this.sockets = new Sockets(openFileLimit);
        this.vertx = vertx;
        this.settings = settings;
        this.trust = settings.authorities().isEmpty() ? null : alsoTrusting(settings.authorities());
    }

    /** With no proxy, and only the usual authorities. */
    public static Network direct(Vertx vertx) {
        return new Network(vertx, NetworkSettings.of(Map.of(), null));
    }

    Vertx vertx() {
        return vertx;
    }

    /** How many connections the requests to all providers may have. */
    public int mostSockets() {
        return sockets.most;
    }

    public HttpClient client(HttpClientOptions options, int connectionsToAHost) {
        return client(options, new PoolOptions().setHttp1MaxSize(connectionsToAHost), connection -> {});
    }

    HttpClient client(HttpClientOptions options, PoolOptions pool, Handler<HttpConnection> onConnection) {
        return vertx.httpClientBuilder()
                // Otherwise every record of TLS, however short, takes a new buffer of 16 KB.
                .with(options.setTrustOptions(trust)
                        .setSslEngineOptions(new JdkSSLEngineOptions().setPooledHeapBuffers(true)))
                .with(pool)
                .withConnectHandler(onConnection)
                .build();
    }

    /** Null if the host that {@code target} names is reached directly. */
    public @Nullable Proxy proxyFor(RequestOptions target) {
        return settings.proxyFor(target.isSsl(), target.getHost(), target.getPort());
    }

    /** A request with a connection, of which nothing has been sent yet. A failure's message says why there is none. */
    public Future<HttpClientRequest> open(HttpClient client, RequestOptions target, @Nullable Proxy proxy) {
        if (proxy != null && !target.isSsl()) {
            // Some proxies hang up after each answer without saying so, which would break the next request.
            target.putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
        }
        Future<HttpClientRequest> opened = proxy == null
                ? client.request(target)
                : optionsOf(proxy, target.isSsl()).compose(through -> client.request(target.setProxyOptions(through)));
        return opened.recover(cause -> Future.failedFuture(new ConnectionFailure(cause, proxy)));
    }

    private Future<ProxyOptions> optionsOf(Proxy proxy, boolean tunnel) {
        var options = new ProxyOptions()
                .setHost(proxy.host())
                .setPort(proxy.port())
                .setUsername(proxy.user())
                .setPassword(proxy.password());
        // For a tunnel Vert.x would look the proxy up itself, on the event loop.
        return tunnel
                ? Future.fromCompletionStage(proxyLookup.addressOf(proxy.host()), vertx.getOrCreateContext())
                        .map(address -> options.setHost(address.getHostAddress()))
                : Future.succeededFuture(options);
    }

    private static TrustOptions alsoTrusting(List<Certificate> added) {
        try {
            var usual = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            usual.init((KeyStore) null);
            List<Certificate> all = new ArrayList<>(added);
            all.addAll(List.of(((X509TrustManager) usual.getTrustManagers()[0]).getAcceptedIssuers()));
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate authority : all) {
                store.setCertificateEntry(String.valueOf(store.size()), authority);
            }
            var both = TrustManagerFactory.getInstance(usual.getAlgorithm());
            both.init(store);
            return TrustOptions.wrap(both);
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
