package dev.sluice.http;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.task.Json;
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

    private static final CharSequence JSON = HttpHeaders.createOptimized(MediaType.APPLICATION_JSON);
    private static final int SLICE_BYTES = 256 << 10;

    private Answers() {}

    /** For an answer that holds inputs or results. Large ones leave slice by slice, and are never copied whole. */
    public static Uni<RestResponse<byte[]>> withBodies(HttpServerResponse response, Json.Content content) {
        List<byte[]> pieces = Json.pieces(content);
        return pieces.size() == 1
                ? Uni.createFrom().item(json(200, pieces.get(0)))
                : inSlices(response, pieces).replaceWith(RestResponse.<byte[]>ok());
    }

    /** The same for a route on the router. A resource that ended its own response would race with Quarkus. */
    public static Uni<Void> send(HttpServerResponse response, Json.Content content) {
        List<byte[]> pieces = Json.pieces(content);
        if (pieces.size() > 1) {
            return inSlices(response, pieces);
        }
        response.putHeader(HttpHeaders.CONTENT_TYPE, JSON).end(Buffer.buffer(pieces.get(0)));
        return Uni.createFrom().voidItem();
    }

    private static Uni<Void> inSlices(HttpServerResponse response, List<byte[]> pieces) {
        return Streams.send(response, MediaType.APPLICATION_JSON, slices(pieces));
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
