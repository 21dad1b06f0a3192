package dev.sluice.web.http;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import jakarta.ws.rs.core.MediaType;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.jboss.resteasy.reactive.RestResponse;

/** JSON answers, whatever the caller's {@code Accept} says. */
public final class Answers {
    /** Writes one item of a list. */
    @FunctionalInterface
    public interface Item<T> {
        void write(JsonGenerator json, T item) throws IOException;
    }

    /** A body of up to this size is no more than its connection's buffers, and is not counted against the budget. */
    static final int SMALL_BYTES = 64 << 10;

    private static final CharSequence JSON = HttpHeaders.createOptimized(MediaType.APPLICATION_JSON);
    private static final int SLICE_BYTES = 256 << 10;

    private Answers() {}

    /** For an answer that holds inputs or results. Large ones leave slice by slice, and are never copied whole. */
    public static Uni<RestResponse<byte[]>> withBodies(HttpServerResponse response, Json.Content content) {
        List<byte[]> pieces = Json.pieces(content);
        return isSmall(pieces)
                ? Uni.createFrom().item(json(200, pieces.get(0)))
                : send(response, JSON, pieces).replaceWith(RestResponse.<byte[]>ok());
    }

    /** The same for a route on the router. A resource that ended its own response would race with Quarkus. */
    public static Uni<Void> send(HttpServerResponse response, Json.Content content) {
        return send(response, JSON, Json.pieces(content));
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

    public static RestResponse<byte[]> json(int status, byte[] body) {
        return RestResponse.ResponseBuilder.<byte[]>create(status)
                .entity(body)
                .type(MediaType.APPLICATION_JSON_TYPE)
                .build();
    }

    /** An object with the fields that {@code fields} writes. */
    public static RestResponse<byte[]> object(int status, Json.Content fields) {
        return json(status, Json.write(json -> {
            json.writeStartObject();
            fields.writeTo(json);
            json.writeEndObject();
        }));
    }

    public static <T> RestResponse<byte[]> items(Collection<T> items, Item<T> writer) {
        return object(200, json -> writeList(json, "items", items, writer));
    }

    public static <T> void writeList(JsonGenerator json, String field, Collection<T> items, Item<T> writer)
            throws IOException {
        json.writeArrayFieldStart(field);
        for (T item : items) {
            writer.write(json, item);
        }
        json.writeEndArray();
    }
}
