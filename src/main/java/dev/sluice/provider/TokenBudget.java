package dev.sluice.provider;

import dev.sluice.task.Demand;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Target;

/**
 * A queue's tokens. A request reserves the most that it could use, so that requests side by side cannot pass the
 * budget, and gives back the rest with its answer. The ledger keeps the same sum on disk.
 */
public final class TokenBudget {
    /** The largest output that current models allow. */
    static final long LARGEST_OUTPUT = 128_000;

    private long limit;
    private long used;
    private int inFlight;

    public TokenBudget(long limit, long used) {
        this.limit = limit;
        this.used = used;
    }

    public void setLimit(long tokens) {
        limit = tokens;
    }

    /** When less is left than an uncapped request could use, it may still go, but alone. */
    public boolean admits(Target target) {
        long left = limit - used;
        return limit == QueueSettings.UNLIMITED
                || mostOf(target) <= left
                || (target.demand().outputCap() == Demand.UNCAPPED && inFlight == 0 && mostInputOf(target) < left);
    }

    /** Returns the tokens reserved. Without a budget that is the estimate, which stands if no answer ever comes. */
    public long reserve(Target target) {
        Demand demand = target.demand();
        long tokens = limit == QueueSettings.UNLIMITED
                ? (long) demand.promptTokens() + Math.max(0, demand.outputCap())
                : Math.min(mostOf(target), limit - used);
        used += tokens;
        inFlight++;
        return tokens;
    }

    public void settle(long reserved, long charged) {
        used += charged - reserved;
        inFlight--;
    }

    private static long mostOf(Target target) {
        int cap = target.demand().outputCap();
        return mostInputOf(target) + (cap == Demand.UNCAPPED ? LARGEST_OUTPUT : cap);
    }

    /** No tokenizer makes more than one token of a byte. Only linked images can cost more than the body's size. */
    private static long mostInputOf(Target target) {
        return Math.max(target.bytes(), target.demand().promptTokens());
    }
}
