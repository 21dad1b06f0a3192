package dev.sluice.batch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Usage;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;

/** Sums a batch's tokens. Tasks keep the totals, and only their answers tell the details. */
final class BatchUsage {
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
        ObjectNode json = Json.MAPPER.createObjectNode();
        json.put("input_tokens", usage.inputTokens())
                .putObject("input_tokens_details")
                .put("cached_tokens", cached);
        json.put("output_tokens", usage.outputTokens())
                .putObject("output_tokens_details")
                .put("reasoning_tokens", reasoning);
        return Json.bytes(json.put("total_tokens", usage.total()));
    }
}
