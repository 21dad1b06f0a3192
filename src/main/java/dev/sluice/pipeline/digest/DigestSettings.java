package dev.sluice.pipeline.digest;

/**
 * What a digest uses unless its input says otherwise.
 *
 * @param partTokens the most text in one chat request
 */
public record DigestSettings(String chatModel, String embeddingModel, int partTokens) {}
