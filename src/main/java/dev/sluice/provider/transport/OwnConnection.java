package dev.sluice.provider.transport;

import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.net.impl.ConnectionBase;

/** A request over HTTP/1.1. An answer that has to wait stays in the socket. */
record OwnConnection(HttpClientRequest request, Sockets sockets) implements Carrier {
    /** {@link Footprint} covers this much, so the usual answer never meets the budget. */
    private static final int UNCLAIMED_BYTES = 16 << 10;

    @Override
    public boolean refused(Throwable failure) {
        return false;
    }

    @Override
    public int beginAnswer() {
        return UNCLAIMED_BYTES;
    }

    @Override
    public boolean nearlyShut() {
        return false;
    }

    @Override
    public void shut() {
        read(false);
    }

    @Override
    public long letIn(long bytes) {
        read(true);
        return 0;
    }

    /** Pausing the response would let Vert.x buffer further reads, for each of thousands of connections. */
    private void read(boolean reading) {
        ((ConnectionBase) request.connection()).channel().config().setAutoRead(reading);
    }

    @Override
    public void release() {
        sockets.idle(request.connection());
    }

    @Override
    public void discard() {
        request.reset();
        release();
    }

    @Override
    public void cutOff(boolean silence) {
        request.connection().close().onFailure(ignored -> {});
    }
}
