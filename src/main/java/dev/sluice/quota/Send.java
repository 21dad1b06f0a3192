package dev.sluice.quota;

import dev.sluice.task.Demand;

/** The facts about one request that the learners share. */
final class Send {
    /** Counts a model's requests from 1, in the order of their permits. */
    final long ordinal;

    final long taskKey;
    final Demand demand;
    final boolean live;

    /** The model's other requests that were in flight when this one was let go. */
    final int others;

    /** When it left; until then, when it was let go. */
    long at;

    /** Whether it was one of several tasks in a row that each had to wait for their turn under a known rate. */
    boolean rationed;

    /** Whether it was sent through a hold. */
    boolean probe;

    boolean refused;
    boolean refunded;

    Send(long ordinal, long taskKey, Demand demand, boolean live, int others, long at) {
        this.ordinal = ordinal;
        this.taskKey = taskKey;
        this.demand = demand;
        this.live = live;
        this.others = others;
        this.at = at;
    }

    boolean minimal() {
        return taskKey == Probe.MINIMAL_KEY;
    }

    /** True until the provider is known not to have taken it. */
    boolean admitted() {
        return !refused && !refunded;
    }
}
