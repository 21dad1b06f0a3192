package dev.sluice.request.budget;

import dev.sluice.model.Budget;
import dev.sluice.model.Budget.Unit;
import dev.sluice.model.Money;
import dev.sluice.model.Price;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tier;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The most that a request could use, wherever it is routed. Output is counted over all the answers that it asks for.
 *
 * @param longestOutput its own cap, or else the model's longest answers
 * @param largestCap the largest cap of Sluice's that the provider is not known to refuse
 * @param prices one for each provider that could serve it, or null if any has none
 */
public record Quote(
        RequestEstimate estimate,
        long longestOutput,
        long largestCap,
        @Nullable List<Price> prices) {
    /** No tokenizer makes more than one token of a byte. Only linked images can cost more than the body's size. */
    public static long mostInput(RequestEstimate estimate) {
        return Math.max(estimate.bytes(), estimate.demand().promptTokens());
    }

    long most(Unit unit, long output) {
        long input = mostInput(estimate);
        if (unit == Unit.TOKENS) {
            return input + output;
        }
        if (prices == null) {
            return Budget.COUNTLESS;
        }
        long dearest = 0;
        for (Price price : prices) {
            BigDecimal ordinary = Objects.requireNonNull(price.most(input, output, Tier.STANDARD))
                    .decimal();
            dearest = Math.max(
                    dearest, Money.of(ordinary.multiply(dearestFactor(price))).ceilPicos());
        }
        return dearest;
    }

    /** Outside a batch it is the answer that says which tier is billed, and an account may have priority as its default. */
    private BigDecimal dearestFactor(Price price) {
        return estimate.demand().tier() == Tier.BATCH
                ? price.batch()
                : BigDecimal.ONE.max(price.flex()).max(Objects.requireNonNullElse(price.priority(), BigDecimal.ONE));
    }

    /** The most output, from {@code least} up, that this amount pays for together with the input. -1 if there is none. */
    long outputFor(Unit unit, long amount, long least) {
        if (most(unit, longestOutput) <= amount) {
            return longestOutput;
        }
        long fits = least;
        long tooMuch = Math.min(longestOutput, largestCap + 1);
        if (fits >= tooMuch || most(unit, fits) > amount) {
            return -1;
        }
        while (tooMuch - fits > 1) {
            long between = (fits + tooMuch) / 2;
            if (most(unit, between) <= amount) {
                fits = between;
            } else {
                tooMuch = between;
            }
        }
        return fits;
    }
}
