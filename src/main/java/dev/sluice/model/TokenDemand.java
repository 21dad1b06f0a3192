package dev.sluice.model;

/**
 * What a request is expected to draw from a token quota, judged from its body alone.
 *
 * @param promptTokens an estimate, which the governor corrects from what the provider reports
 * @param outputCap the most output tokens that the body allows, and 0 for embeddings; with no cap,
 *     {@link #UNCAPPED} times the number of answers asked for
 * @param tier flex has a capacity that comes and goes apart from the quota, and batch draws on no quota
 */
public record TokenDemand(int promptTokens, int outputCap, Tier tier) {
    public static final int UNCAPPED = -1;

    public TokenDemand(int promptTokens, int outputCap) {
        this(promptTokens, outputCap, Tier.STANDARD);
    }

    public boolean flex() {
        return tier == Tier.FLEX;
    }

    public boolean uncapped() {
        return outputCap < 0;
    }

    /** The most output tokens, if an answer with no cap has at most so many. */
    public long mostOutput(long ofAnUncappedAnswer) {
        return uncapped() ? -outputCap * ofAnUncappedAnswer : outputCap;
    }
}
