package dev.sluice.batch;

import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.util.List;
import java.util.Objects;

final class BatchErrors {
    private BatchErrors() {}

    /** A failed batch's {@code errors}. */
    static byte[] of(List<ApiError.Fault> faults) {
        return Json.write(json -> {
            json.writeStartObject();
            json.writeStringField("object", "list");
            json.writeArrayFieldStart("data");
            for (ApiError.Fault fault : faults) {
                String usual = fault.field() == null ? "invalid_json_line" : "invalid_request";
                json.writeStartObject();
                json.writeStringField("code", Objects.requireNonNullElse(fault.code(), usual));
                json.writeStringField("message", fault.message());
                json.writeStringField("param", fault.field());
                Json.number(json, "line", fault.line() == 0 ? null : fault.line());
                json.writeEndObject();
            }
            json.writeEndArray();
            json.writeEndObject();
        });
    }
}
