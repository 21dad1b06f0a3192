package dev.sluice.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.math.BigDecimal;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What a model costs. Rates and factors have so few decimals that a token at any tier costs a whole number of
 * {@link Money}'s units, and nothing is ever rounded.
 */
@RegisterForReflection
public record Price(
        @JsonUnwrapped Rates rates,

        @JsonInclude(NON_NULL)
        @Schema(description = "The rates of a whole request whose input has more than `above` tokens.")
        @Nullable
        LongPrompt longPrompt,

        @Schema(description = "The factor of the flex tier.")
        BigDecimal flex,

        @Schema(description = "The factor of the batch tier.")
        BigDecimal batch,

        @JsonInclude(NON_NULL) @Schema(description = "The factor of the provider's priority tier.") @Nullable
        BigDecimal priority,

        @JsonInclude(NON_NULL) @Schema(description = "The model's longest answer.") @Nullable
        Long maxOutputTokens) {
    public static final int RATE_DECIMALS = 8;
    public static final int FACTOR_DECIMALS = 4;

    /** Rates are for 10^6 tokens. */
    public static final int MILLION = 6;

    /** Dollars a million tokens. */
    public record Rates(
            BigDecimal input,
            BigDecimal cachedInput,
            BigDecimal cacheWrite,

            @Schema(description = "A cache write that is kept for an hour.")
            BigDecimal cacheWrite1h,

            @Schema(description = "Null for a model that only embeds.") @Nullable
            BigDecimal output) {
        private BigDecimal dearestInput() {
            return input.max(cachedInput).max(cacheWrite).max(cacheWrite1h);
        }
    }

    public record LongPrompt(long above, @JsonUnwrapped Rates rates) {}

    public @Nullable Money cost(Usage usage, Tier tier) {
        return cost(usage, factorOf(tier));
    }

    /** The cost of one request, at a factor of the ordinary rates. Null if it has output, and that has no rate. */
    public @Nullable Money cost(Usage usage, BigDecimal factor) {
        Rates applied = ratesFor(usage.inputTokens());
        if (applied.output == null && usage.outputTokens() > 0) {
            return null;
        }
        long hourWrites = usage.terms().hourCacheWriteTokens();
        long plain = usage.inputTokens() - usage.cachedTokens() - usage.cacheWriteTokens();
        return dollars(
                times(applied.input, plain)
                        .add(times(applied.cachedInput, usage.cachedTokens()))
                        .add(times(applied.cacheWrite, usage.cacheWriteTokens() - hourWrites))
                        .add(times(applied.cacheWrite1h, hourWrites))
                        .add(times(applied.output, usage.outputTokens())),
                factor);
    }

    /** The most that one request of at most so many tokens can cost. Null as for {@link #cost}. */
    public @Nullable Money most(long inputTokens, long outputTokens, Tier tier) {
        Rates longest = ratesFor(inputTokens);
        if (rates.output == null && outputTokens > 0) {
            return null;
        }
        return dollars(
                times(rates.dearestInput().max(longest.dearestInput()), inputTokens)
                        .add(times(rates.output, outputTokens).max(times(longest.output, outputTokens))),
                factorOf(tier));
    }

    public BigDecimal factorOf(Tier tier) {
        return switch (tier) {
            case STANDARD -> BigDecimal.ONE;
            case FLEX -> flex;
            case BATCH -> batch;
        };
    }

    public Rates ratesFor(long inputTokens) {
        return longPrompt != null && inputTokens > longPrompt.above ? longPrompt.rates : rates;
    }

    private static BigDecimal times(@Nullable BigDecimal rate, long tokens) {
        return rate == null ? BigDecimal.ZERO : rate.multiply(BigDecimal.valueOf(tokens));
    }

    private static Money dollars(BigDecimal millionths, BigDecimal factor) {
        return Money.of(millionths.multiply(factor).movePointLeft(MILLION));
    }
}
