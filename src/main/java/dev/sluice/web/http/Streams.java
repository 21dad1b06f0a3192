package dev.sluice.web.http;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import jakarta.inject.Singleton;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Answers that are written piece by piece. A piece is asked for only when the socket has taken the one before. */
@Singleton
public final class Streams {
    public static final String EVENT_STREAM = "text/event-stream";

    private final Set<HttpServerResponse> eventStreams = ConcurrentHashMap.newKeySet();

    /** Ends when the pieces do, or when the client leaves. */
    public static Uni<Void> send(HttpServerResponse response, String contentType, Multi<Buffer> pieces) {
        response.setChunked(true).putHeader(HttpHeaders.CONTENT_TYPE, contentType);
        return pieces.onItem()
                .transformToUniAndConcatenate(piece -> write(response, piece))
                .select()
                .first(written -> written)
                .collect()
                .last()
                .invoke(() -> end(response))
                .replaceWithVoid();
    }

    /**
     * Server-sent events, one write a frame. They are written here because Quarkus leaves out the space after
     * {@code event:} and {@code data:}, which some clients need.
     */
    public Uni<Void> sendEvents(HttpServerResponse response, Multi<Buffer> frames) {
        eventStreams.add(response);
        return send(unbuffered(response), EVENT_STREAM, frames).eventually(() -> {
            eventStreams.remove(response);
        });
    }

    /** Asks proxies to pass each write on at once. */
    public static HttpServerResponse unbuffered(HttpServerResponse response) {
        return response.putHeader(HttpHeaders.CACHE_CONTROL, "no-cache, no-transform")
                .putHeader("X-Accel-Buffering", "no");
    }

    /** Ends every event stream cleanly, which makes its client reconnect. */
    public void endEventStreams() {
        eventStreams.forEach(Streams::end);
    }

    private static Uni<Boolean> write(HttpServerResponse response, Buffer piece) {
        return response.ended() || response.closed()
                ? Uni.createFrom().item(false)
                : Uni.createFrom()
                        .emitter(done -> response.write(piece).onComplete(write -> done.complete(write.succeeded())));
    }

    private static void end(HttpServerResponse response) {
        if (!response.ended() && !response.closed()) {
            response.end();
        }
    }
}
