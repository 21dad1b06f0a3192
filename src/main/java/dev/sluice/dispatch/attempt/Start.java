package dev.sluice.dispatch.attempt;

import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.request.Budget;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import org.jspecify.annotations.Nullable;

/** The dispatcher's leave to start a task: a place in its queue, and the quota and budget for its next request. */
public interface Start {
    QuotaPermit pass();

    Budget budget();

    /** What the dispatcher reserved from the budget. */
    long reserved();

    /** What to store with the claim, if the queue limits its rate. */
    @Nullable
    RateRecord spend();

    /** The claim is on disk. */
    void claimed();

    /** The first request is leaving. */
    void sent();

    /** An answer of this size has come. */
    void answered(int bytes);
}
