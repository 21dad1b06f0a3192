package dev.sluice.model;

import io.quarkus.runtime.annotations.RegisterForReflection;

/** Tokens as the provider reported them. */
@RegisterForReflection
public record Usage(long inputTokens, long outputTokens) {
    public static final Usage NONE = new Usage(0, 0);

    public Usage plus(Usage other) {
        return new Usage(inputTokens + other.inputTokens, outputTokens + other.outputTokens);
    }

    public long total() {
        return inputTokens + outputTokens;
    }
}
