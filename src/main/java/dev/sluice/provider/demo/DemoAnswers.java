package dev.sluice.provider.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import io.vertx.core.buffer.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/** Made-up answers in OpenAI's and Anthropic's shapes. */
final class DemoAnswers {
    private static final int DIMENSIONS = 256;
    private static final int MAX_DIMENSIONS = 3072;
    private static final int MAX_INPUTS = 2048;

    /** An answer, with its server-sent events if the request asked for a stream. */
    record Answer(JsonNode whole, List<Buffer> frames) {}

    @FunctionalInterface
    interface Author {
        /** Throws an {@link IllegalArgumentException} whose message is for the caller. */
        Answer answer(JsonNode request, int promptTokens);
    }

    private DemoAnswers() {}

    static JsonNode models() {
        ObjectNode list = object().put("object", "list");
        list.putArray("data")
                .addObject()
                .put("id", "simulated")
                .put("object", "model")
                .put("created", 0)
                .put("owned_by", "sluice-demo");
        return list;
    }

    static Answer chat(JsonNode request, int promptTokens) {
        JsonNode format = request.path("response_format");
        String text = say(request.path("messages"), format, format.path("json_schema"));
        ObjectNode head = head(request, "chatcmpl-", "created");
        ObjectNode whole = head.deepCopy().put("object", "chat.completion");
        choice(whole)
                .put("finish_reason", "stop")
                .putObject("message")
                .put("role", "assistant")
                .put("content", text);
        whole.set("usage", usage("prompt_tokens", promptTokens, "completion_tokens", DemoText.tokens(text)));
        if (!request.path("stream").asBoolean()) {
            return new Answer(whole, List.of());
        }
        head.put("object", "chat.completion.chunk");
        var frames = new ArrayList<Buffer>();
        for (String piece : pieces(text)) {
            ObjectNode chunk = head.deepCopy();
            ObjectNode delta = choice(chunk).putNull("finish_reason").putObject("delta");
            (frames.isEmpty() ? delta.put("role", "assistant") : delta).put("content", piece);
            frames.add(frame("", chunk));
        }
        ObjectNode last = head.deepCopy();
        choice(last).put("finish_reason", "stop").putObject("delta");
        frames.add(frame("", last));
        if (request.at("/stream_options/include_usage").asBoolean()) {
            head.putArray("choices");
            frames.add(frame("", head.set("usage", whole.path("usage"))));
        }
        frames.add(Buffer.buffer("data: [DONE]\n\n"));
        return new Answer(whole, frames);
    }

    static Answer response(JsonNode request, int promptTokens) {
        JsonNode format = request.at("/text/format");
        String text = say(request.path("input"), format, format);
        ObjectNode whole = head(request, "resp_", "created_at").put("object", "response");
        ArrayNode output = whole.put("status", "in_progress").putArray("output");
        var events = new ArrayList<ObjectNode>();
        event(events, "created").set("response", whole.deepCopy());

        String id = "msg_" + UUID.randomUUID();
        ObjectNode item =
                output.addObject().put("id", id).put("type", "message").put("role", "assistant");
        ArrayNode content = item.put("status", "in_progress").putArray("content");
        event(events, "output_item.added").put("output_index", 0).set("item", item.deepCopy());

        ObjectNode part = content.addObject().put("type", "output_text").put("text", "");
        part.putArray("annotations");
        partEvent(events, "content_part.added", id).set("part", part.deepCopy());
        for (String piece : pieces(text)) {
            partEvent(events, "output_text.delta", id).put("delta", piece);
        }
        partEvent(events, "output_text.done", id).put("text", text);
        partEvent(events, "content_part.done", id).set("part", part.put("text", text));
        event(events, "output_item.done").put("output_index", 0).set("item", item.put("status", "completed"));

        whole.set("usage", usage("input_tokens", promptTokens, "output_tokens", DemoText.tokens(text)));
        event(events, "completed").set("response", whole.put("status", "completed"));
        return withNamedEvents(request, whole, events);
    }

    static Answer message(JsonNode request, int promptTokens) {
        JsonNode format = request.at("/output_config/format");
        String text = say(request.path("messages"), format, format);
        ObjectNode whole = object().put("id", "msg_simulated-" + UUID.randomUUID())
                .put("type", "message")
                .put("role", "assistant")
                .putNull("stop_reason")
                .putNull("stop_sequence")
                .set("model", request.path("model"));
        ArrayNode content = whole.putArray("content");
        ObjectNode usage =
                whole.putObject("usage").put("input_tokens", promptTokens).put("output_tokens", 0);
        var events = new ArrayList<ObjectNode>();
        messageEvent(events, "message_start").set("message", whole.deepCopy());

        ObjectNode block = content.addObject().put("type", "text").put("text", "");
        messageEvent(events, "content_block_start").put("index", 0).set("content_block", block.deepCopy());
        for (String piece : pieces(text)) {
            messageEvent(events, "content_block_delta")
                    .put("index", 0)
                    .putObject("delta")
                    .put("type", "text_delta")
                    .put("text", piece);
        }
        block.put("text", text);
        messageEvent(events, "content_block_stop").put("index", 0);

        whole.put("stop_reason", "end_turn");
        messageEvent(events, "message_delta")
                .<ObjectNode>set("usage", usage.put("output_tokens", DemoText.tokens(text)))
                .set("delta", whole.deepCopy().retain("stop_reason", "stop_sequence"));
        messageEvent(events, "message_stop");
        return withNamedEvents(request, whole, events);
    }

    private static ObjectNode messageEvent(List<ObjectNode> events, String type) {
        ObjectNode event = object().put("type", type);
        events.add(event);
        return event;
    }

    private static Answer withNamedEvents(JsonNode request, JsonNode whole, List<ObjectNode> events) {
        if (!request.path("stream").asBoolean()) {
            return new Answer(whole, List.of());
        }
        return new Answer(
                whole,
                events.stream()
                        .map(event -> frame("event: " + event.path("type").asText() + "\n", event))
                        .toList());
    }

    static Answer embeddings(JsonNode request, int promptTokens) {
        JsonNode input = request.path("input");
        boolean many = input.isArray() && !input.path(0).isNumber();
        int dimensions = request.path("dimensions").asInt(DIMENSIONS);
        if (dimensions < 1 || dimensions > MAX_DIMENSIONS || (many && input.size() > MAX_INPUTS)) {
            throw new IllegalArgumentException(
                    "The demo provider takes up to " + MAX_INPUTS + " inputs and " + MAX_DIMENSIONS + " dimensions.");
        }
        ObjectNode whole = object().put("object", "list").set("model", request.path("model"));
        ArrayNode data = whole.putArray("data");
        for (JsonNode text : many ? input : List.of(input)) {
            float[] vector = DemoText.vector(DemoText.of(text), dimensions);
            ObjectNode item = object().put("object", "embedding").put("index", data.size());
            data.add(item);
            if (request.path("encoding_format").asText().equals("base64")) {
                ByteBuffer bytes = ByteBuffer.allocate(dimensions * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
                bytes.asFloatBuffer().put(vector);
                item.put("embedding", Base64.getEncoder().encodeToString(bytes.array()));
            } else {
                ArrayNode numbers = item.putArray("embedding");
                for (float value : vector) {
                    numbers.add(value);
                }
            }
        }
        whole.putObject("usage").put("prompt_tokens", promptTokens).put("total_tokens", promptTokens);
        return new Answer(whole, List.of());
    }

    private static String say(JsonNode prompt, JsonNode format, JsonNode schemaHolder) {
        String asked = DemoText.lastMessage(prompt);
        String text = "This is a simulated answer from Sluice's demo provider, and no model wrote it. You sent: "
                + DemoText.opening(asked, 120);
        return switch (format.path("type").asText()) {
            case "json_schema" ->
                DemoJson.fitting(schemaHolder.path("schema"), asked).toString();
            case "json_object" -> object().put("answer", text).toString();
            default -> text;
        };
    }

    private static List<String> pieces(String text) {
        return List.of(text.split("(?<= )"));
    }

    private static ObjectNode head(JsonNode request, String idPrefix, String timeField) {
        return object().put("id", idPrefix + "simulated-" + UUID.randomUUID())
                .put(timeField, Instant.now().getEpochSecond())
                .set("model", request.path("model"));
    }

    private static ObjectNode choice(ObjectNode completion) {
        return completion.putArray("choices").addObject().put("index", 0);
    }

    private static ObjectNode usage(String inputField, int input, String outputField, int output) {
        return object().put(inputField, input).put(outputField, output).put("total_tokens", input + output);
    }

    private static ObjectNode event(List<ObjectNode> events, String type) {
        ObjectNode event = object().put("type", "response." + type).put("sequence_number", events.size());
        events.add(event);
        return event;
    }

    private static ObjectNode partEvent(List<ObjectNode> events, String type, String itemId) {
        return event(events, type).put("item_id", itemId).put("output_index", 0).put("content_index", 0);
    }

    private static Buffer frame(String eventLine, JsonNode data) {
        return Buffer.buffer(eventLine + "data: ").appendBytes(Json.bytes(data)).appendString("\n\n");
    }

    private static ObjectNode object() {
        return Json.MAPPER.createObjectNode();
    }
}
