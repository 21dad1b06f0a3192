package dev.sluice.batch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.sluice.model.Usage;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import io.quarkus.runtime.annotations.RegisterForReflection;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** Sums a batch's tokens. Tasks keep the totals, and only their answers tell the details. */
@RegisterForReflection
final class BatchUsage {
    @JsonNaming(SnakeCaseStrategy.class)
    @Schema(description = "The tokens of a finished batch.")
    record BatchUsageView(
            long inputTokens,
            InputDetails inputTokensDetails,
            long outputTokens,
            OutputDetails outputTokensDetails,
            long totalTokens) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record InputDetails(long cachedTokens) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record OutputDetails(long reasoningTokens) {}

    private Usage usage = Usage.NONE;
    private long cached;
    private long reasoning;

    void add(ResultLine line) {
        usage = usage.plus(line.task().attemptCounts().usage());
        Bodies.Result answer = line.answer();
        if (answer != null && answer.isAnswer()) {
            JsonFields.readObject(answer.body(), 0, answer.body().length, "An answer", (field, json) -> {
                if (field.equals("usage")) {
                    JsonNode details = Json.subtree(json);
                    cached += details.findPath("cached_tokens").asLong();
                    reasoning += details.findPath("reasoning_tokens").asLong();
                }
            });
        }
    }

    byte[] toJson() {
        return Json.bytes(new BatchUsageView(
                usage.inputTokens(),
                new InputDetails(cached),
                usage.outputTokens(),
                new OutputDetails(reasoning),
                usage.total()));
    }
}
