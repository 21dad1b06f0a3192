package dev.sluice.provider.transport;

import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2LocalFlowController;
import io.netty.handler.codec.http2.Http2NoMoreStreamIdsException;
import io.netty.handler.codec.http2.Http2Stream;
import io.vertx.core.Future;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.StreamResetException;

/**
 * A request over HTTP/2. An answer that has to wait stays with the provider, since its stream's window is shut. Neither
 * the socket nor the response is ever paused: the one would stop the other streams, and Vert.x fails the other if its
 * stream ends after a GOAWAY.
 */
final class SharedStream implements Carrier {
    /** Small, since tens of thousands of answers may begin at once. A longer answer costs a round trip more. */
    static final int FIRST_WINDOW = 2 << 10;

    /** 10 MB a second across an ocean. */
    private static final int WIDEST_WINDOW = 1 << 20;

    private final HttpClientRequest request;
    private final SharedConnection connection;

    /** 0 unless the stream was opened. */
    private int id;

    SharedStream(HttpClientRequest request, SharedConnection connection) {
        this.request = request;
        this.connection = connection;
    }

    @Override
    public HttpClientRequest request() {
        return request;
    }

    @Override
    public Future<Void> send(byte[] body) {
        int before = connection.protocol.local().lastStreamCreated();
        Future<Void> sent = Carrier.super.send(body);
        id = connection.protocol.local().lastStreamCreated() == before ? 0 : request.streamId();
        return sent;
    }

    /** RFC 9113, section 8.7. Vert.x remembers only the first GOAWAY, and it is often a second that names the last stream. */
    @Override
    public boolean refused(Throwable failure) {
        if (failure instanceof Http2NoMoreStreamIdsException) {
            connection.retire();
            return true;
        }
        return (failure instanceof StreamResetException reset && reset.getCode() == Http2Error.REFUSED_STREAM.code())
                || (failure instanceof Http2Exception unopened && unopened.error() == Http2Error.REFUSED_STREAM)
                || (connection.protocol.goAwayReceived()
                        && id > connection.protocol.local().lastStreamKnownByPeer());
    }

    @Override
    public int beginAnswer() {
        shut();
        return FIRST_WINDOW / 2;
    }

    /** Padding uses up the window too. */
    @Override
    public boolean nearlyShut() {
        Http2Stream stream = connection.protocol.stream(id);
        return stream != null && flow().initialWindowSize(stream) == 0 && flow().windowSize(stream) < FIRST_WINDOW / 2;
    }

    @Override
    public void shut() {
        resizeWindow(0);
    }

    @Override
    public long letIn(long bytes) {
        int window = (int) Math.min(bytes, WIDEST_WINDOW);
        resizeWindow(window);
        connection.flush();
        return window;
    }

    private void resizeWindow(int bytes) {
        Http2Stream stream = connection.protocol.stream(id);
        if (stream != null) {
            try {
                flow().incrementWindowSize(stream, bytes - flow().initialWindowSize(stream));
            } catch (Http2Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private Http2LocalFlowController flow() {
        return connection.protocol.local().flowController();
    }

    @Override
    public void release() {
        end();
    }

    /** Vert.x never gives back a stream that was not opened, so its connection would stay in the pool for ever. */
    @Override
    public void discard() {
        request.reset();
        if (connection.protocol.numActiveStreams() == 0) {
            connection.retire();
        }
    }

    @Override
    public void cutOff(boolean silence) {
        end();
        if (silence) {
            connection.closeUnlessAlive();
        }
    }

    /** Later, since Netty closes a stream only after it has told of the frame that ends it. */
    private void end() {
        connection.later(() -> {
            if (connection.protocol.stream(id) != null && id != 0) {
                request.reset(Http2Error.CANCEL.code());
            }
            connection.streamEnded();
        });
    }
}
