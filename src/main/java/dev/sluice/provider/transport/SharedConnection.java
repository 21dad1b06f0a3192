package dev.sluice.provider.transport;

import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/** One HTTP/2 connection, and how many more streams it takes. Lives on the event loop. */
final class SharedConnection {
    /** A connection that breaks takes all its requests with it, and they may be paid for. */
    static final int MOST_STREAMS = 100;

    private static final long PING_TIMEOUT_MS = 20_000;

    final Http2Connection protocol;

    private final HttpConnection connection;
    private final ConnectionBase socket;
    private final Sockets sockets;
    private final IntConsumer onFreeStreams;
    private int open;
    private int free;
    private boolean retired;
    private boolean pinging;

    /** {@code onFreeStreams} is given each change in the number of streams that are free. */
    SharedConnection(HttpConnection connection, Sockets sockets, IntConsumer onFreeStreams) {
        this.connection = connection;
        this.socket = (ConnectionBase) connection;
        this.sockets = sockets;
        this.onFreeStreams = onFreeStreams;
        this.protocol =
                socket.channel().pipeline().get(Http2ConnectionHandler.class).connection();
        connection
                .remoteSettingsHandler(settings -> later(this::recount))
                .goAwayHandler(goAway -> gone())
                .shutdownHandler(lastStreamEnded -> later(this::close));
    }

    static boolean speaksHttp2(HttpConnection connection) {
        return ((ConnectionBase) connection).channel().pipeline().get(Http2ConnectionHandler.class) != null;
    }

    /** The provider's limit, as far as Sluice uses it. */
    int mostStreams() {
        return Math.min(MOST_STREAMS, protocol.local().maxActiveStreams());
    }

    void streamTaken() {
        open++;
        recount();
    }

    void streamEnded() {
        if (--open == 0) {
            sockets.idle(connection);
        }
        recount();
    }

    void recount() {
        int before = free;
        free = retired ? 0 : Math.max(0, mostStreams() - open);
        onFreeStreams.accept(free - before);
    }

    /** It takes no new stream. */
    void gone() {
        retired = true;
        recount();
    }

    /** Takes it out of the pool. It closes with its last stream. */
    void retire() {
        connection.goAway(0);
        gone();
    }

    /** A connection that the network has dropped would take new requests until the kernel gives up on it. */
    void closeUnlessAlive() {
        if (!pinging) {
            pinging = true;
            connection
                    .ping(Buffer.buffer(new byte[8]))
                    .timeout(PING_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                    .onComplete(pong -> pinging = false, silence -> close());
        }
    }

    /** An orderly close would wait for the provider to read what was written. */
    private void close() {
        ChannelHandlerContext first = socket.channel().pipeline().firstContext();
        if (first != null) {
            var unused = first.close();
        }
    }

    void flush() {
        socket.channel().flush();
    }

    void later(Runnable action) {
        socket.getContext().runOnContext(turn -> action.run());
    }
}
