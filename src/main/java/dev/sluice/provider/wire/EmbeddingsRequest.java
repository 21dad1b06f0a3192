package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An embeddings request taken apart, so that its inputs can be sent with those of others, byte for byte as given. */
public final class EmbeddingsRequest {
    private static final String INPUT = "input";

    /** All that requests must agree in to be joined. No provider takes texts and tokens in one list. */
    public record Settings(JsonNode fields, boolean tokenized) {}

    /** @param listed whether the input is a list of inputs, and not itself the only one */
    private record Inputs(int count, boolean tokenized, boolean listed) {}

    private final byte[] input;
    private final byte[] rest;
    private final Inputs inputs;
    private final Settings settings;

    private EmbeddingsRequest(JsonMembers members, Inputs inputs) {
        this.input = Objects.requireNonNull(members.value(INPUT));
        this.rest = members.without(List.of(INPUT));
        this.inputs = inputs;
        this.settings = new Settings(Json.tree(rest), inputs.tokenized);
    }

    /** Null unless each of its inputs is sure to get one vector, which the inputs beside it do not affect. */
    public static @Nullable EmbeddingsRequest of(byte[] body) {
        var members = new JsonMembers(body, 0, body.length, "The input");
        Inputs inputs = members.read(INPUT, EmbeddingsRequest::readInputs);
        // Jina's late chunking reads all the inputs of a request as one document.
        return inputs == null || members.kind("late_chunking") == JsonToken.VALUE_TRUE
                ? null
                : new EmbeddingsRequest(members, inputs);
    }

    /** Most providers refuse an empty input, which would cost its pack a search. */
    private static @Nullable Inputs readInputs(JsonParser json) throws IOException {
        if (!json.isExpectedStartArrayToken()) {
            return isText(json) ? new Inputs(1, false, false) : null;
        }
        if (json.nextToken() == JsonToken.VALUE_NUMBER_INT) {
            return endsInTokens(json) ? new Inputs(1, true, false) : null;
        }
        boolean tokenized = json.isExpectedStartArrayToken();
        int count = 0;
        for (; !json.hasToken(JsonToken.END_ARRAY); json.nextToken()) {
            if (!(tokenized ? isTokens(json) : isText(json))) {
                return null;
            }
            count++;
        }
        return count == 0 ? null : new Inputs(count, tokenized, true);
    }

    private static boolean isText(JsonParser json) throws IOException {
        return json.hasToken(JsonToken.VALUE_STRING) && json.getTextLength() > 0;
    }

    private static boolean isTokens(JsonParser json) throws IOException {
        return json.isExpectedStartArrayToken() && json.nextToken() == JsonToken.VALUE_NUMBER_INT && endsInTokens(json);
    }

    private static boolean endsInTokens(JsonParser json) throws IOException {
        while (json.hasToken(JsonToken.VALUE_NUMBER_INT)) {
            json.nextToken();
        }
        return json.hasToken(JsonToken.END_ARRAY);
    }

    public int inputs() {
        return inputs.count;
    }

    public Settings settings() {
        return settings;
    }

    /** One body for requests whose settings are equal, with their inputs in order. */
    public static byte[] join(List<EmbeddingsRequest> requests) {
        var joined = new ByteArrayOutputStream();
        byte[] rest = requests.get(0).rest;
        joined.write(rest, 0, rest.length - 1);
        String separator = ",\"" + INPUT + "\":[";
        for (EmbeddingsRequest request : requests) {
            int bracket = request.inputs.listed ? 1 : 0;
            joined.writeBytes(separator.getBytes(US_ASCII));
            joined.write(request.input, bracket, request.input.length - 2 * bracket);
            separator = ",";
        }
        joined.writeBytes("]}".getBytes(US_ASCII));
        return joined.toByteArray();
    }
}
