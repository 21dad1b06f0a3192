package dev.sluice.http;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.task.Json;
import jakarta.ws.rs.core.MediaType;
import java.io.IOException;
import java.util.Collection;
import org.jboss.resteasy.reactive.RestResponse;

/** JSON answers, whatever the caller's {@code Accept} says. */
public final class Answers {
    /** Writes one item of a list. */
    @FunctionalInterface
    public interface Item<T> {
        void write(JsonGenerator json, T item) throws IOException;
    }

    private Answers() {}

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
