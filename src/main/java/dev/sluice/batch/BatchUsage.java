package dev.sluice.batch;

import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Usage;
import dev.sluice.model.UsageView;
import dev.sluice.support.json.Json;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.math.BigDecimal;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** Sums a batch's tokens and cost. */
@RegisterForReflection
public final class BatchUsage {
    @JsonNaming(SnakeCaseStrategy.class)
    @Schema(description = "The tokens and the cost of a finished batch.")
    record BatchUsageView(
            long inputTokens,
            InputDetails inputTokensDetails,
            long outputTokens,
            OutputDetails outputTokensDetails,
            long totalTokens,

            @Schema(description = "Exact dollars, of the requests whose cost is known. Null if it is unknown.")
            @Nullable
            BigDecimal cost,

            long requestsWithoutCost) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record InputDetails(long cachedTokens) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record OutputDetails(long reasoningTokens) {}

    private Usage usage = Usage.NONE;
    private long requests;

    void add(ResultLine line) {
        usage = usage.plus(line.task().attemptCounts().usage());
        requests += line.task().attemptCounts().attempts();
    }

    /** What was stored of a batch of so many lines. One that ended before costs were kept lacks them all. */
    public static byte @Nullable [] shown(byte @Nullable [] stored, long lines) {
        return stored != null && Json.tree(stored) instanceof ObjectNode usage && !usage.has("cost")
                ? Json.bytes(usage.putNull("cost").put("requests_without_cost", lines))
                : stored;
    }

    byte[] toJson() {
        UsageView sum = UsageView.of(usage, requests);
        return Json.bytes(new BatchUsageView(
                usage.inputTokens(),
                new InputDetails(usage.cachedTokens()),
                usage.outputTokens(),
                new OutputDetails(usage.reasoningTokens()),
                usage.total(),
                sum.cost(),
                sum.requestsWithoutCost()));
    }
}
