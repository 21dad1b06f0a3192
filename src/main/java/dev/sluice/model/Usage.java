package dev.sluice.model;

import java.util.function.LongUnaryOperator;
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

    /** The share of one request that lies between two marks on a whole. Adjoining shares add up exactly. */
    public Usage slice(long from, long to, long whole) {
        LongUnaryOperator share = tokens -> tokens * to / whole - tokens * from / whole;
        return new Usage(
                share.applyAsLong(inputTokens),
                share.applyAsLong(outputTokens),
                share.applyAsLong(cachedTokens),
                share.applyAsLong(cacheWriteTokens),
                share.applyAsLong(reasoningTokens),
                cost.part(to, whole).minus(cost.part(from, whole)),
                costed,
                Terms.USUAL);
    }

    public long total() {
        return inputTokens + outputTokens;
    }
}
