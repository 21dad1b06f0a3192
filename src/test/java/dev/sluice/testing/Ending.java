package dev.sluice.testing;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;

/** What a mock does once it has written what it has of an answer. */
public enum Ending {
    COMPLETE,
    STALL,
    RESET;

    /** Writes the answer, unless its status is 0, and ends so. */
    public void send(HttpServerRequest request, int status, byte[] body) {
        if (status > 0) {
            request.response()
                    .setStatusCode(status)
                    .putHeader("content-type", Client.JSON)
                    .setChunked(true)
                    .write(Buffer.buffer(body));
        }
        if (this == COMPLETE) {
            request.response().end();
        } else if (this == RESET) {
            request.connection().close();
        }
    }
}
