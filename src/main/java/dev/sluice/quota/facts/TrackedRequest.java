package dev.sluice.quota.facts;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import org.jspecify.annotations.Nullable;

/** The facts about one request that the learners share. */
public final class TrackedRequest {
    /** The task key of a probe that belongs to no task. */
    public static final long MINIMAL_KEY = Long.MIN_VALUE;

    /** Counts a model's requests from 1, in the order of their permits. */
    public final long ordinal;

    public final long taskKey;

    public final boolean live;

    /** How many of the model's other requests were in flight when this one got its permit. */
    public final int othersInFlight;

    /** Both grow while a pack takes in tasks, before it is sent. */
    public TokenDemand demand;

    public int inputs = 1;

    /** When it was sent; until then, when it got its permit. */
    public long sentAt;

    /** Whether it was one of several tasks in a row that each had to wait for their turn under a known rate. */
    public boolean queuedForRate;

    /** Whether it was sent while the model was held, to see if the trouble is over. */
    public boolean probe;

    /** Whether its task was already running when it asked. */
    public boolean laterStep;

    public boolean refused;
    public boolean refunded;

    /** The hint of its refusal, if it had one. */
    public long retryAfterMs;

    /** Null until an answer has reported it. */
    public @Nullable Usage usage;

    /** What it counts against a limit that no header announces: in a window, and against a rate. */
    public double inWindow;

    public double weight;

    /** The weight of all the model's requests up to and with this one. */
    public double weightSoFar;

    /** Whether it was sent into a full window, to see if the limit has risen. */
    public boolean beyondWindow;

    public TrackedRequest(
            long ordinal, long taskKey, TokenDemand demand, boolean live, int othersInFlight, long sentAt) {
        this.ordinal = ordinal;
        this.taskKey = taskKey;
        this.demand = demand;
        this.live = live;
        this.othersInFlight = othersInFlight;
        this.sentAt = sentAt;
    }

    public boolean minimal() {
        return taskKey == MINIMAL_KEY;
    }

    /** True until the provider is known not to have taken it. */
    public boolean admitted() {
        return !refused && !refunded;
    }
}
