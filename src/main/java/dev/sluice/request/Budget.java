package dev.sluice.request;

import dev.sluice.model.QueueSettings;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A queue's tokens. A request reserves the most that it could use, so that requests side by side cannot pass the
 * budget, and gives back the rest with its answer. The ledger keeps the same sum on disk.
 */
public final class Budget {
    /** The largest output that current models allow. */
    static final long LARGEST_OUTPUT = 128_000;

    /** About the pace of the fastest hosted models. */
    private static final long MOST_TOKENS_A_MS = 3;

    /** The reservations of the uncapped requests in flight under a limit. */
    private final List<Long> uncapped = new ArrayList<>();

    private long limit;
    private long used;
    private long held;
    private int inFlight;
    private long reservations;
    private long reservationsAtRest = -1;

    public Budget(long limit, long used) {
        this.limit = limit;
        this.used = used;
    }

    public void setLimit(long tokens) {
        limit = tokens;
    }

    /** When less is left than an uncapped request could use, it may still go, but alone. */
    public boolean admits(RequestEstimate target) {
        long left = limit - used;
        return limit == QueueSettings.UNLIMITED
                || mostOf(target) <= left
                || (target.demand().uncapped() && inFlight == 0 && mostInputOf(target) < left);
    }

    /** Whether the request will fit once those in flight have ended, if they turn out to use nothing. */
    public boolean admitsAtRest(RequestEstimate target) {
        long left = limit - used + held;
        return limit == QueueSettings.UNLIMITED
                || (target.demand().uncapped() ? mostInputOf(target) < left : mostOf(target) <= left);
    }

    /** Why the queue's budget does not admit the request, or null if it does. */
    public @Nullable Waiting whyNot(String queue, RequestEstimate target) {
        return admits(target)
                ? null
                : new Waiting(
                        Waiting.Reason.TOKEN_BUDGET,
                        Waiting.INDEFINITELY,
                        "queue " + queue + ": " + obstacleTo(target));
    }

    private String obstacleTo(RequestEstimate target) {
        if (!admitsAtRest(target)) {
            return "the next request could pass its token budget";
        }
        return target.demand().uncapped() || !uncapped.isEmpty()
                ? "a request with no output cap reserves up to " + LARGEST_OUTPUT
                        + " tokens of the budget, so few run at once; set max_tokens or its like"
                : "requests in flight have reserved the rest of its token budget";
    }

    /** Returns the tokens reserved. Without a budget that is the estimate, which stands if no answer ever comes. */
    long reserve(RequestEstimate target) {
        TokenDemand demand = target.demand();
        long tokens = limit == QueueSettings.UNLIMITED
                ? (long) demand.promptTokens() + Math.max(0, demand.outputCap())
                : Math.min(mostOf(target), limit - used);
        if (demand.uncapped() && limit != QueueSettings.UNLIMITED) {
            uncapped.add(tokens);
        }
        used += tokens;
        held += tokens;
        inFlight++;
        reservations++;
        return tokens;
    }

    void settle(long reserved, long charged) {
        used += charged - reserved;
        held -= reserved;
        uncapped.remove(Long.valueOf(reserved));
        inFlight--;
    }

    /** Whether there is a limit, and nothing has been in flight since the last time that this was asked. */
    public boolean isAtRest() {
        boolean rested = reservations == reservationsAtRest;
        reservationsAtRest = inFlight == 0 ? reservations : -1;
        return rested && limit != QueueSettings.UNLIMITED;
    }

    /** Takes the store's count when it comes, unless a request has been made meanwhile, and tells whether it was lower. */
    public LongPredicate recount() {
        long before = reservations;
        return stored -> {
            long counted = used;
            used = reservations == before ? stored : used;
            return used < counted;
        };
    }

    /** An uncapped request that ends without a count cannot have written more than its time and its answer allow. */
    static long mostUsed(RequestEstimate target, int answerBytes, long durationMs) {
        return target.demand().uncapped()
                ? mostInputOf(target) + Math.max(answerBytes, target.demand().mostOutput(durationMs * MOST_TOKENS_A_MS))
                : Long.MAX_VALUE;
    }

    private static long mostOf(RequestEstimate target) {
        return mostInputOf(target) + target.demand().mostOutput(LARGEST_OUTPUT);
    }

    /** No tokenizer makes more than one token of a byte. Only linked images can cost more than the body's size. */
    private static long mostInputOf(RequestEstimate target) {
        return Math.max(target.bytes(), target.demand().promptTokens());
    }
}
