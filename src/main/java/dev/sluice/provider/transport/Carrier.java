package dev.sluice.provider.transport;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;

/** What one request travels on: a connection of its own, or a stream of a shared one. Lives on the event loop. */
sealed interface Carrier permits OwnConnection, SharedStream {
    HttpClientRequest request();

    default Future<Void> send(byte[] body) {
        return body.length == 0 ? request().end() : request().end(Buffer.buffer(body));
    }

    /** Whether this failure is the provider's word that it has not begun on the request. */
    boolean refused(Throwable failure);

    /** The answer's headers are in. Returns how much of its body may be read before it needs a claim. */
    int beginAnswer();

    /** Whether the provider is about to stall, unless {@link #letIn} is called. */
    boolean nearlyShut();

    /** Stops the answer from coming. What is on its way still arrives. */
    void shut();

    /** Lets the answer come. Returns how much of it may be on its way, which is at most {@code bytes}. */
    long letIn(long bytes);

    /** The answer has ended. */
    void release();

    /** Nothing was sent, and nothing will be. */
    void discard();

    /** Ends the request, so that the provider can tell. After {@code silence}, its connection is in doubt. */
    void cutOff(boolean silence);
}
