package dev.sluice.provider.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.util.Base64;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How many numbers the vectors of one answer have.
 *
 * @param options a hash of the request's fields that change the width, since only like can be compared with like
 */
public record VectorWidth(int options, int numbers) {
    private static final Set<String> OPTIONS = Set.of("dimensions", "output_dimension", "output_dtype");

    /** Null if the answer has no vector in a known form. */
    public static @Nullable VectorWidth of(byte[] request, byte[] answer) {
        try (JsonParser json = Json.FACTORY.createParser(answer)) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                if (token == JsonToken.FIELD_NAME && json.currentName().equals("embedding")) {
                    int numbers = countNumbers(json);
                    return numbers == 0 ? null : new VectorWidth(optionsOf(request), numbers);
                }
            }
            return null;
        } catch (IOException | IllegalArgumentException unreadable) {
            return null;
        }
    }

    private static int countNumbers(JsonParser json) throws IOException {
        JsonToken form = json.nextToken();
        if (form == JsonToken.VALUE_STRING) {
            return Base64.getDecoder().decode(json.getText().getBytes(UTF_8)).length / Float.BYTES;
        }
        int numbers = 0;
        while (form == JsonToken.START_ARRAY && json.nextToken().isNumeric()) {
            numbers++;
        }
        return numbers;
    }

    private static int optionsOf(byte[] request) {
        int[] hash = {0};
        JsonFields.readObject(request, 0, request.length, "The body", (field, json) -> {
            if (OPTIONS.contains(field) && json.currentToken() != JsonToken.VALUE_NULL) {
                hash[0] += (field + json.getText()).hashCode();
            }
        });
        return hash[0];
    }
}
