package dev.sluice.web.http;

import dev.sluice.support.ApiError;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;

/** A caller for whom memory is held until it has read its answer. */
record ReadingClient(HttpServerRequest request) implements SlowClientGuard.Client {
    @Override
    public long bytesMoved() {
        return request.response().bytesWritten();
    }

    /** An event stream is as slow as its source, so there the client is to blame only if the socket is full. */
    @Override
    public boolean isBottleneck() {
        HttpServerResponse response = request.response();
        if (!response.headWritten() || response.ended() || response.closed()) {
            return false;
        }
        String type = response.headers().get(HttpHeaders.CONTENT_TYPE);
        return type == null || !type.startsWith(Streams.EVENT_STREAM) || response.writeQueueFull();
    }

    @Override
    public void refuse(ApiError tooSlow) {
        cutOff();
    }

    /** An orderly close would wait for the caller to read what was written. */
    void cutOff() {
        if (request.version() == HttpVersion.HTTP_2) {
            request.response().reset();
        } else {
            var unused = ((ConnectionBase) request.connection())
                    .channelHandlerContext()
                    .close();
        }
    }
}
