package dev.sluice.pipeline;

import dev.sluice.provider.Pass;
import dev.sluice.provider.TokenBudget;
import dev.sluice.store.Spends.Spend;
import org.jspecify.annotations.Nullable;

/** The dispatcher's leave to start a task: a place in its queue, and the quota and budget for its next request. */
public interface Start {
    Pass pass();

    TokenBudget budget();

    /** What the dispatcher reserved from the budget. */
    long reserved();

    /** What to store with the claim, if the queue limits its rate. */
    @Nullable
    Spend spend();

    /** The claim is on disk. */
    void claimed();

    /** The first request is leaving. */
    void sent();

    /** An answer of this size has come. */
    void answered(int bytes);
}
