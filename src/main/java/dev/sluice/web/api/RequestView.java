package dev.sluice.web.api;

import dev.sluice.model.UsageView;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.LedgerLines;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.math.BigDecimal;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A row of the ledger. */
@RegisterForReflection
record RequestView(
        @Schema(
                description =
                        "The task's type, the name of a pipeline's step, or a digest's `summary`, `embed` or `relate`.")
        String step,

        String provider,
        String model,
        Instant sentAt,
        @Nullable Long duration,

        @Schema(description = "The HTTP status, if one came.") @Nullable
        Integer status,

        @Schema(description = "`ok`, an `errorCode`, `cancelled`, `not_sent`, or `unknown` while no end is recorded.")
        String outcome,

        @Schema(description = "Why it failed, in the provider's words if it gave any.") @Nullable
        String error,

        @Schema(
                description =
                        "How many embeddings requests went as this one. `usage` and `cost` are this task's share.")
        int sharedBy,

        @Nullable UsageView usage,

        @Schema(description = "Exact dollars: 0 if it was not billed, and null if that is unknown.") @Nullable
        BigDecimal cost,

        @Nullable String providerRequestId) {

    static RequestView of(LedgerLines.Line line) {
        Ledger.Ending ending = line.ending();
        return new RequestView(
                line.step(),
                line.provider(),
                line.model(),
                Instant.ofEpochMilli(line.sentAt()),
                ending == null ? null : ending.durationMs(),
                ending == null || ending.status() == 0 ? null : ending.status(),
                ending == null ? "unknown" : ending.outcome(),
                line.error(),
                line.sharedBy(),
                ending == null || ending.usage() == null ? null : UsageView.of(ending.spent(), 1),
                ending == null || ending.cost() == null ? null : ending.cost().decimal(),
                ending == null ? null : ending.providerRequestId());
    }
}
