package dev.sluice.intake.dryrun;

import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.Tally.Load;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** What a dry run expects, as callers see it. */
@RegisterForReflection
public record Estimate(
        long requests,
        long inputTokens,
        long outputTokens,
        EstimatedCost cost,

        @Schema(description = "Models that lack a price at one of their providers.")
        List<String> unpricedModels,

        @Schema(
                description =
                        "At the learned quota, with no other work. Null if none is learned, and for the batch tier.")
        @Nullable
        Long seconds,

        @Schema(
                description =
                        "The completed rows or tasks that it learned from. With none, the answers' length is a guess.")
        int trialRows) {
    private static final int SHOWN_DIGITS = 6;

    /** Far more digits than are shown, and fewer than those that binary sums get wrong. */
    private static final MathContext SOUND = new MathContext(10);

    record EstimatedCost(
            @Schema(description = "Dollars, or null if that is unknown.") @Nullable
            BigDecimal likely,

            @Schema(description = "If every prompt and answer is as long as it can be, and nothing fails.") @Nullable
            BigDecimal highest) {}

    static Estimate of(Tally tally, @Nullable Long seconds, int trialRows) {
        Collection<Load> loads = tally.byModel().values();
        return new Estimate(
                Math.round(loads.stream().mapToDouble(Load::requests).sum()),
                Math.round(loads.stream().mapToDouble(Load::inputTokens).sum()),
                Math.round(loads.stream().mapToDouble(Load::outputTokens).sum()),
                new EstimatedCost(
                        dollars(tally.likelyDollars(), RoundingMode.HALF_EVEN),
                        dollars(tally.highestDollars(), RoundingMode.CEILING)),
                tally.unpricedModels(),
                seconds,
                trialRows);
    }

    private static @Nullable BigDecimal dollars(double amount, RoundingMode rounding) {
        return Double.isNaN(amount)
                ? null
                : new BigDecimal(amount, SOUND)
                        .round(new MathContext(SHOWN_DIGITS, rounding))
                        .stripTrailingZeros();
    }
}
