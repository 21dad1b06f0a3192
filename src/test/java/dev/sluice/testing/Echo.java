package dev.sluice.testing;

import static dev.sluice.testing.Bodies.object;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The mock's well-formed answers. Chat and responses repeat the prompt, so that each answer can be traced. */
public final class Echo {
    public static final int INPUT_TOKENS = 7;
    public static final int OUTPUT_TOKENS = 3;
    private static final int DIMENSIONS = 8;

    private Echo() {}

    public static ObjectNode chat(Call call, String content) {
        JsonNode choice =
                object("index", 0, "message", object("role", "assistant", "content", content), "finish_reason", "stop");
        return completion(call, "chat.completion", List.of(choice)).set("usage", chatUsage());
    }

    /** The vector given for a text. Texts that share words are near each other. */
    public static List<Float> embedding(String text) {
        List<Float> vector =
                new ArrayList<>(Stream.generate(() -> 0.125f).limit(DIMENSIONS).toList());
        for (String word : text.split("\\s+", -1)) {
            int axis = Math.floorMod(word.hashCode(), DIMENSIONS);
            vector.set(axis, vector.get(axis) + 1);
        }
        return vector;
    }

    static boolean streamed(Call call) {
        return call.json().path("stream").asBoolean();
    }

    static String frame(String data) {
        return "data: " + data + "\n\n";
    }

    static Stream<String> chunks(Call call) {
        if (call.path().endsWith("/chat/completions")) {
            return streamed(call) ? chatStream(call) : whole(chat(call, call.prompt()));
        }
        if (call.path().endsWith("/responses")) {
            return streamed(call) ? responseStream(call) : whole(response(call));
        }
        if (call.path().endsWith("/embeddings")) {
            return whole(embeddings(call));
        }
        if (call.path().endsWith("/models")) {
            JsonNode model = object("id", "mock-model", "object", "model", "created", 1, "owned_by", "mock");
            return whole(object("object", "list", "data", List.of(model)));
        }
        return whole(object());
    }

    private static Stream<String> whole(JsonNode body) {
        return Stream.of(Bodies.text(body));
    }

    private static ObjectNode completion(Call call, String kind, List<JsonNode> choices) {
        return object("id", "chatcmpl-mock", "object", kind, "created", 1, "model", call.model(), "choices", choices);
    }

    private static JsonNode chatUsage() {
        return object("prompt_tokens", INPUT_TOKENS, "completion_tokens", OUTPUT_TOKENS)
                .put("total_tokens", INPUT_TOKENS + OUTPUT_TOKENS);
    }

    private static Stream<String> words(Call call) {
        return Stream.of(call.prompt().split("(?<= )", -1));
    }

    private static Stream<String> chatStream(Call call) {
        List<JsonNode> chunks = new ArrayList<>();
        words(call).forEach(word -> chunks.add(delta(call, object("content", word), null)));
        chunks.add(delta(call, object(), "stop"));
        if (call.json().at("/stream_options/include_usage").asBoolean()) {
            chunks.add(completion(call, "chat.completion.chunk", List.of()).set("usage", chatUsage()));
        }
        return Stream.concat(chunks.stream().map(Bodies::text), Stream.of("[DONE]"))
                .map(Echo::frame);
    }

    private static JsonNode delta(Call call, JsonNode delta, @Nullable String finishReason) {
        JsonNode choice = object("index", 0, "delta", delta, "finish_reason", finishReason);
        return completion(call, "chat.completion.chunk", List.of(choice));
    }

    private static JsonNode response(Call call) {
        JsonNode text = object("type", "output_text", "text", call.prompt(), "annotations", List.of());
        JsonNode message = object("id", "msg_mock", "type", "message", "role", "assistant", "content", List.of(text))
                .put("status", "completed");
        JsonNode usage = object("input_tokens", INPUT_TOKENS, "output_tokens", OUTPUT_TOKENS)
                .put("total_tokens", INPUT_TOKENS + OUTPUT_TOKENS);
        return object("id", "resp_mock", "object", "response", "output", List.of(message), "usage", usage)
                .put("model", call.model())
                .put("created_at", 1)
                .put("status", "completed")
                .putNull("error");
    }

    private static Stream<String> responseStream(Call call) {
        Stream<JsonNode> deltas = words(call).map(word -> object("type", "response.output_text.delta", "delta", word));
        return Stream.concat(deltas, Stream.of(object("type", "response.completed", "response", response(call))))
                .map(event -> "event: " + event.path("type").asText() + "\n" + frame(Bodies.text(event)));
    }

    private static JsonNode embeddings(Call call) {
        JsonNode input = call.json().path("input");
        boolean packed = call.json().path("encoding_format").asText().equals("base64");
        List<JsonNode> data = new ArrayList<>();
        for (JsonNode text : input.isArray() ? input : List.of(input)) {
            List<Float> vector = embedding(text.asText());
            data.add(object("object", "embedding", "index", data.size(), "embedding", packed ? pack(vector) : vector));
        }
        JsonNode usage = object("prompt_tokens", INPUT_TOKENS, "total_tokens", INPUT_TOKENS);
        return object("object", "list", "model", call.model(), "data", data, "usage", usage);
    }

    private static String pack(List<Float> vector) {
        ByteBuffer bytes = ByteBuffer.allocate(vector.size() * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        vector.forEach(bytes::putFloat);
        return Base64.getEncoder().encodeToString(bytes.array());
    }
}
