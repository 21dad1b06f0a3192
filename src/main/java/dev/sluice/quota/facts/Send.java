package dev.sluice.quota.facts;

import dev.sluice.model.TokenDemand;
import dev.sluice.quota.health.Probe;

/** The facts about one request that the learners share. */
public final class Send {
    /** Counts a model's requests from 1, in the order of their permits. */
    public final long ordinal;

    public final long taskKey;
    public final TokenDemand demand;
    public final boolean live;

    /** The model's other requests that were in flight when this one was let go. */
    public final int others;

    /** When it left; until then, when it was let go. */
    public long at;

    /** Whether it was one of several tasks in a row that each had to wait for their turn under a known rate. */
    public boolean rationed;

    /** Whether it was sent through a hold. */
    public boolean probe;

    public boolean refused;
    public boolean refunded;

    public Send(long ordinal, long taskKey, TokenDemand demand, boolean live, int others, long at) {
        this.ordinal = ordinal;
        this.taskKey = taskKey;
        this.demand = demand;
        this.live = live;
        this.others = others;
        this.at = at;
    }

    public boolean minimal() {
        return taskKey == Probe.MINIMAL_KEY;
    }

    /** True until the provider is known not to have taken it. */
    boolean admitted() {
        return !refused && !refunded;
    }
}
