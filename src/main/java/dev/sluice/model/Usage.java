package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/**
 * The tokens of one request or of many, as the provider reported them, and their cost as far as it is known. The input
 * includes what was read from the provider's cache and written to it, and the output includes the reasoning.
 *
 * @param costed how many requests {@code cost} covers; straight from an answer, 1 if the provider stated a cost
 */
public record Usage(
        long inputTokens,
        long outputTokens,
        long cachedTokens,
        long cacheWriteTokens,
        long reasoningTokens,
        Money cost,
        long costed,
        Terms terms) {
    public static final Usage NONE = new Usage(0, 0);

    /**
     * What else in one answer bears on its price. It is neither summed nor stored.
     *
     * @param serviceTier the provider's name for the tier that served it, or empty
     * @param hourCacheWriteTokens those of the cache writes that are kept for an hour
     * @param audio whether some tokens are audio, which has rates of its own
     */
    public record Terms(String serviceTier, long hourCacheWriteTokens, boolean audio) {
        public static final Terms USUAL = new Terms("", 0, false);
    }

    public Usage(long inputTokens, long outputTokens) {
        this(inputTokens, outputTokens, 0, 0, 0, Money.ZERO, 0, Terms.USUAL);
    }

    public Usage plus(Usage other) {
        return combined(other, 1, cost.plus(other.cost));
    }

    public Usage minus(Usage other) {
        return combined(other, -1, cost.minus(other.cost));
    }

    private Usage combined(Usage other, int sign, Money combinedCost) {
        return new Usage(
                inputTokens + sign * other.inputTokens,
                outputTokens + sign * other.outputTokens,
                cachedTokens + sign * other.cachedTokens,
                cacheWriteTokens + sign * other.cacheWriteTokens,
                reasoningTokens + sign * other.reasoningTokens,
                combinedCost,
                costed + sign * other.costed,
                Terms.USUAL);
    }

    /** The same tokens as one request of this cost, which is null if unknown. */
    public Usage costing(@Nullable Money known) {
        return new Usage(
                inputTokens,
                outputTokens,
                cachedTokens,
                cacheWriteTokens,
                reasoningTokens,
                known == null ? Money.ZERO : known,
                known == null ? 0 : 1,
                terms);
    }

    /** One task's part of a request's usage. */
    public Usage part(Slice slice) {
        return new Usage(
                slice.of(inputTokens),
                slice.of(outputTokens),
                slice.of(cachedTokens),
                slice.of(cacheWriteTokens),
                slice.of(reasoningTokens),
                slice.of(cost),
                costed,
                Terms.USUAL);
    }

    /** For a sum that has counted this request with another of its parts. */
    public Usage ofNoRequest() {
        return new Usage(inputTokens, outputTokens, cachedTokens, cacheWriteTokens, reasoningTokens, cost, 0, terms);
    }

    public long total() {
        return inputTokens + outputTokens;
    }
}
