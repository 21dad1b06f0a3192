package dev.sluice.provider.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import java.io.IOException;

/** The events of one of Anthropic's streams. Those of a type that is not known here pass as part of the answer. */
final class MessageEvents implements WireFormat.EventReader {
    private final ObjectNode counts = Json.MAPPER.createObjectNode();
    private boolean ended;

    @Override
    public Chunk read(byte[] data) {
        try {
            JsonNode event = Json.MAPPER.readTree(data);
            return switch (event.path("type").asText()) {
                case "message_start" -> counting(event.at("/message/usage"));
                case "message_delta" -> counting(event.path("usage"));
                case "message_stop" -> {
                    ended = true;
                    yield Chunk.PLAIN;
                }
                // A gateway in between may write its error in OpenAI's way, with no type.
                case "error", "" -> ReplyReader.judgeChunk(data);
                default -> Chunk.PLAIN;
            };
        } catch (IOException notJson) {
            return Chunk.TEXT;
        }
    }

    @Override
    public boolean mayEnd() {
        return ended;
    }

    /** Each count is the total so far, and one that is left out or null stays as it was. */
    private Chunk counting(JsonNode latest) throws IOException {
        latest.propertyStream()
                .filter(count -> !count.getValue().isNull())
                .forEach(count -> counts.set(count.getKey(), count.getValue()));
        try (JsonParser json = counts.traverse()) {
            json.nextToken();
            UsageFields fields = UsageFields.read(json);
            return new Chunk(true, fields == null ? null : fields.usage(""), null);
        }
    }
}
