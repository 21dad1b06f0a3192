package dev.sluice.task;

/**
 * What a request is expected to draw from a token quota, judged from its body alone.
 *
 * @param promptTokens an estimate, which the governor corrects from what the provider reports
 * @param outputCap the most output tokens that the body allows, or {@link #UNCAPPED}; 0 for embeddings
 */
public record Demand(int promptTokens, int outputCap) {
    public static final int UNCAPPED = -1;
}
