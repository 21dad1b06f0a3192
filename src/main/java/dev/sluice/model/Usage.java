package dev.sluice.model;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Tokens as the provider reported them. */
public record Usage(long inputTokens, long outputTokens) {
    public static final Usage NONE = new Usage(0, 0);

    public Usage plus(Usage other) {
        return new Usage(inputTokens + other.inputTokens, outputTokens + other.outputTokens);
    }

    /** Writes the field {@code usage} as the API shows it. */
    public static void write(JsonGenerator json, @Nullable Usage usage) throws IOException {
        if (usage == null) {
            json.writeNullField("usage");
            return;
        }
        json.writeObjectFieldStart("usage");
        json.writeNumberField("inputTokens", usage.inputTokens);
        json.writeNumberField("outputTokens", usage.outputTokens);
        json.writeEndObject();
    }

    public long total() {
        return inputTokens + outputTokens;
    }
}
