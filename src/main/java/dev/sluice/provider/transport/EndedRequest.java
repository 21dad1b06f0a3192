package dev.sluice.provider.transport;

import dev.sluice.model.Endpoint;
import dev.sluice.store.ledger.Ledger;
import org.jspecify.annotations.Nullable;

/**
 * What may be told of a request to a provider: nothing of its body or its answer.
 *
 * @param attempt its number among its task's requests
 * @param taskId null if it belongs to no task, or was a line of a batch
 * @param traceparent null unless the request is traced
 */
public record EndedRequest(
        Endpoint endpoint,
        Ledger.Entry entry,
        int attempt,
        Ledger.Ending ending,
        long began,
        @Nullable String taskId,
        @Nullable String traceparent) {

    /** As the metrics name it. */
    public String source() {
        return taskId != null ? "task" : entry.queue().isEmpty() ? "relay" : "batch";
    }

    public boolean answered() {
        return ending.outcome().equals(Ledger.Ending.OK);
    }
}
