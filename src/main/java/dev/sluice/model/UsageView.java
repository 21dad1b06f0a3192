package dev.sluice.model;

import io.quarkus.runtime.annotations.RegisterForReflection;
import java.math.BigDecimal;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** {@link Usage} as callers see it. */
@RegisterForReflection
public record UsageView(
        long inputTokens,
        long outputTokens,

        @Schema(description = "Of the input, those read from the provider's cache.")
        long cachedTokens,

        @Schema(description = "Of the input, those written to the provider's cache.")
        long cacheWriteTokens,

        @Schema(description = "Of the output.") long reasoningTokens,

        @Schema(description = "Exact dollars, of the requests whose cost is known. Null if it is unknown.") @Nullable
        BigDecimal cost,

        @Schema(description = "The requests that `cost` lacks: with no price, with no count of tokens, or in flight.")
        long requestsWithoutCost) {
    public static final UsageView NONE = of(Usage.NONE, 0);

    /** A refusal that cost nothing must not make an answer of unknown cost look free, so such a sum is null too. */
    public static UsageView of(Usage usage, long requests) {
        long lacking = Math.max(0, requests - usage.costed());
        // The shares of a pack may be summed apart from the one that counts its request.
        boolean doubtful = lacking > 0 || (usage.costed() == 0 && usage.total() > 0);
        return new UsageView(
                usage.inputTokens(),
                usage.outputTokens(),
                usage.cachedTokens(),
                usage.cacheWriteTokens(),
                usage.reasoningTokens(),
                doubtful && usage.cost().equals(Money.ZERO)
                        ? null
                        : usage.cost().decimal(),
                lacking);
    }

    public static UsageView of(AttemptCounts task) {
        return of(task.usage(), task.attempts());
    }
}
