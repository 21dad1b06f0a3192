package dev.sluice.job.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.support.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A JSON value on its way into a cell: a string's own text, or the JSON of anything else. */
record CellValue(JsonToken kind, String text) {
    private static final CellValue EMPTY = new CellValue(JsonToken.VALUE_NULL, "");

    static CellValue of(byte @Nullable [] value) throws IOException {
        if (value == null) {
            return EMPTY;
        }
        try (JsonParser json = Json.FACTORY.createParser(value)) {
            JsonToken kind = json.nextToken();
            return kind == JsonToken.VALUE_NULL
                    ? EMPTY
                    : new CellValue(kind, kind.isStructStart() ? new String(value, UTF_8) : json.getText());
        }
    }
}
