package dev.sluice.web.http;

import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import jakarta.ws.rs.container.ContainerResponseContext;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.jboss.resteasy.reactive.server.ServerResponseFilter;

/** JSON answers, whatever the caller's {@code Accept} says. */
public final class Answers {
    /** A body of up to this size is no more than its connection's buffers, and is not counted against the budget. */
    static final int SMALL_BYTES = 64 << 10;

    private static final CharSequence JSON = HttpHeaders.createOptimized(MediaType.APPLICATION_JSON);
    private static final int SLICE_BYTES = 256 << 10;

    /** Writes the view that a resource returned. A large one leaves slice by slice, and is never copied whole. */
    @ServerResponseFilter
    Uni<Void> writeView(ContainerResponseContext answer, HttpServerResponse response) {
        if (!(answer.getEntity() instanceof Record view)) {
            return Uni.createFrom().voidItem();
        }
        Uni<List<byte[]>> written = Uni.createFrom().item(() -> Json.pieces(Json.of(view)));
        return (view instanceof ListView ? written.runSubscriptionOn(Infrastructure.getDefaultWorkerPool()) : written)
                .chain(pieces -> {
                    if (!isSmall(pieces)) {
                        answer.setEntity(null);
                        return send(response.setStatusCode(answer.getStatus()), JSON, pieces);
                    }
                    // Quarkus sends it: a resource that ended its own response at once would race with Quarkus.
                    answer.setEntity(pieces.get(0), null, MediaType.APPLICATION_JSON_TYPE);
                    return Uni.createFrom().voidItem();
                });
    }

    /** The same for a route on the router. */
    public static Uni<Void> send(HttpServerResponse response, Record view) {
        return send(response, JSON, Json.pieces(Json.of(view)));
    }

    /** Emits when the caller has read all but a little of the body, or has left. */
    static Uni<Void> send(HttpServerResponse response, CharSequence type, List<byte[]> pieces) {
        if (!isSmall(pieces)) {
            return Streams.send(response, type.toString(), slices(pieces));
        }
        response.putHeader(HttpHeaders.CONTENT_TYPE, type).end(Buffer.buffer(pieces.get(0)));
        return Uni.createFrom().voidItem();
    }

    private static boolean isSmall(List<byte[]> pieces) {
        return pieces.size() == 1 && pieces.get(0).length <= SMALL_BYTES;
    }

    /** Copies each slice only when it is asked for. */
    public static Multi<Buffer> slices(List<byte[]> pieces) {
        return Multi.createFrom().iterable(pieces).onItem().transformToMultiAndConcatenate(Answers::slicesOf);
    }

    private static Multi<Buffer> slicesOf(byte[] piece) {
        return Multi.createFrom().range(0, piece.length / SLICE_BYTES + 1).map(slice -> {
            int from = slice * SLICE_BYTES;
            return Buffer.buffer().appendBytes(piece, from, Math.min(SLICE_BYTES, piece.length - from));
        });
    }
}
