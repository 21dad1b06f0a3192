package dev.sluice.provider.transport;

import dev.sluice.config.Proxy;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one provider: over HTTP/2 if it offers that in the TLS handshake, and otherwise one to a request.
 *
 * <p>Vert.x opens a connection for every request that finds no free stream, so a burst would open thousands where a few
 * will do. Requests therefore wait here for the connections that are being opened. Lives on the event loop.
 */
final class Connections {
    private static final int CONNECT_TIMEOUT_MS = 20_000;
    private static final int MOST_HEADER_BYTES = 64 << 10;

    /** Above the sum of the streams' windows, so that an answer that waits holds up no other. */
    private static final int CONNECTION_WINDOW = 1 << 30;

    private record Waiter(RequestOptions target, BooleanSupplier wanted, Promise<Carrier> carrier) {}

    private final Network network;
    private final Sockets sockets;
    private final @Nullable Proxy proxy;
    private final HttpClient http1;
    private final @Nullable HttpClient negotiating;
    private final Map<HttpConnection, SharedConnection> shared = new HashMap<>();
    private final Deque<Waiter> line = new ArrayDeque<>();

    /** As the newest connection has it. */
    private int streamsAConnection = 1;

    private Footprint footprint = Footprint.ALONE;
    private int freeStreams;

    /** Requests that have left the line, and have no stream yet. */
    private int asking;

    private boolean serving;

    Connections(Network network, @Nullable Proxy proxy, boolean tls, boolean offerHttp2) {
        this.network = network;
        this.sockets = network.sockets;
        this.proxy = proxy;
        var options = new HttpClientOptions()
                .setSsl(tls)
                .setConnectTimeout(CONNECT_TIMEOUT_MS)
                .setMaxHeaderSize(MOST_HEADER_BYTES)
                .setMaxChunkSize(64 * 1024)
                .setDecompressionSupported(tls);
        // Live calls may go beyond the backlog's share of the sockets.
        this.http1 = network.client(options, new PoolOptions().setHttp1MaxSize(2 * sockets.most), this::count);
        this.negotiating = tls && offerHttp2
                ? network.client(
                        withHttp2(options),
                        new PoolOptions().setHttp1MaxSize(sockets.most).setHttp2MaxSize(sockets.most),
                        this::negotiated)
                : null;
    }

    private static HttpClientOptions withHttp2(HttpClientOptions options) {
        return new HttpClientOptions(options)
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setUseAlpn(true)
                .setHttp2MultiplexingLimit(SharedConnection.MOST_STREAMS)
                .setHttp2ConnectionWindowSize(CONNECTION_WINDOW)
                .setInitialSettings(new Http2Settings()
                        .setPushEnabled(false)
                        .setMaxHeaderListSize(MOST_HEADER_BYTES)
                        .setInitialWindowSize(SharedStream.FIRST_WINDOW));
    }

    /** Of the next request that may share a connection. */
    Footprint footprint() {
        return footprint;
    }

    /** A request that has a connection to itself, so that it can be paused or cut at any time. */
    Future<Carrier> openAlone(RequestOptions target) {
        return request(http1, target).map(request -> new OwnConnection(request, sockets));
    }

    /** A request that may share its connection. It never gets one if it is no longer {@code wanted} by its turn. */
    Future<Carrier> open(RequestOptions target, BooleanSupplier wanted) {
        if (negotiating == null) {
            return openAlone(target);
        }
        Promise<Carrier> carrier = Promise.promise();
        line.add(new Waiter(target, wanted, carrier));
        serve();
        return carrier.future();
    }

    /** One leaves the line for each free stream, and one for each further connection that the line would fill. */
    private void serve() {
        if (serving || negotiating == null) {
            return;
        }
        serving = true;
        while (!line.isEmpty() && (long) (asking - freeStreams) * (streamsAConnection - 1) < line.size()) {
            Waiter first = line.remove();
            if (first.wanted.getAsBoolean()) {
                asking++;
                request(negotiating, first.target)
                        .onComplete(request -> opened(first, request), cause -> failed(first, cause));
            }
        }
        serving = false;
    }

    private void opened(Waiter waiter, HttpClientRequest request) {
        asking--;
        SharedConnection connection = shared.get(request.connection());
        if (connection != null) {
            waiter.carrier.complete(new SharedStream(request, connection));
            connection.streamTaken();
        } else {
            waiter.carrier.complete(new OwnConnection(request, sockets));
            serve();
        }
    }

    /** Those who would have shared the connection share its failure, or an outage would be told to one at a time. */
    private void failed(Waiter waiter, Throwable cause) {
        asking--;
        waiter.carrier.fail(cause);
        for (int told = 1; told < streamsAConnection && !line.isEmpty(); told++) {
            line.remove().carrier.fail(cause);
        }
        serve();
    }

    private Future<HttpClientRequest> request(HttpClient client, RequestOptions target) {
        sockets.asking();
        return network.open(client, target, proxy).andThen(opened -> {
            sockets.answered();
            if (opened.succeeded()) {
                sockets.inUse(opened.result().connection());
            }
        });
    }

    private void count(HttpConnection connection) {
        sockets.opened(connection);
        connection.closeHandler(closed -> {
            sockets.closed(connection);
            SharedConnection was = shared.remove(connection);
            if (was != null) {
                was.gone();
            }
        });
    }

    private void negotiated(HttpConnection connection) {
        count(connection);
        if (SharedConnection.speaksHttp2(connection)) {
            var added = new SharedConnection(connection, sockets, this::freed);
            shared.put(connection, added);
            streamsAConnection = Math.max(1, added.mostStreams());
            footprint = Footprint.amongStreams(streamsAConnection);
        } else {
            streamsAConnection = 1;
            footprint = Footprint.ALONE;
        }
    }

    private void freed(int streams) {
        freeStreams += streams;
        serve();
    }
}
