package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Reads a row so that a cell's 19.90 reaches the prompt as it was written. */
public final class ExactJson {
    private static final ObjectReader EXACT = Json.MAPPER
            .reader()
            .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);

    private ExactJson() {}

    /** Throws an {@link ApiError} for a row that is past the parser's limits. */
    public static JsonNode row(byte[] bytes) {
        try (JsonParser json = Json.FACTORY.createParser(bytes)) {
            return read(json, "The row");
        } catch (JsonProcessingException e) {
            throw Json.refusal(e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static JsonNode read(JsonParser json, String field) throws IOException {
        try {
            return EXACT.readTree(json);
        } catch (NumberFormatException e) {
            throw ApiError.badField(field, "has a number that is out of range");
        }
    }
}
