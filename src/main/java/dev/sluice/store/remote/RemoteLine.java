package dev.sluice.store.remote;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.store.ledger.Ledger;

/**
 * A request for a provider's batch. Its migration explains the columns.
 *
 * @param id that of its row in the ledger
 * @param status the HTTP status of its answer, or 0 if that was lost
 */
public record RemoteLine(long id, long task, long batch, int place, int status, Content content) {
    static final long WAITING = 0;
    static final long ANSWERED = -1;

    /**
     * What the task asked.
     *
     * @param estimate its size is that of the stored body, which becomes the answer
     */
    public record Content(
            int attempt,
            String name,
            int fingerprint,
            int priority,
            long standardAfter,
            int embeddingInputs,
            long cap,
            Endpoint endpoint,
            RequestEstimate estimate,
            Ledger.Entry entry) {}

    public boolean waiting() {
        return batch == WAITING;
    }

    public boolean answered() {
        return batch == ANSWERED;
    }

    public int bytes() {
        return content.estimate.bytes();
    }

    public int tokens() {
        return content.estimate.demand().promptTokens();
    }
}
