package dev.sluice.request.budget;

import dev.sluice.model.Budget;
import dev.sluice.model.Budget.Amounts;
import dev.sluice.model.Budget.Unit;
import dev.sluice.model.Earmark;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the budgets over a request say to it. */
public sealed interface Fit {
    /** The smallest cap that the Responses API takes, for each answer. */
    int SMALLEST_CAP = 16;

    /** No budget applies. */
    enum Free implements Fit {
        INSTANCE
    }

    /** It may go with this much output, which is less than the quote's longest if it needs a cap of Sluice's. */
    record Admitted(List<Budget> budgets, Quote quote, long output) implements Fit {
        boolean needsCap() {
            return output < quote.longestOutput();
        }

        Amounts amounts() {
            boolean money = budgets.stream().anyMatch(budget -> budget.unit() == Unit.MONEY);
            return new Amounts(
                    quote.most(Unit.TOKENS, output), money ? quote.most(Unit.MONEY, output) : Earmark.UNKNOWN);
        }
    }

    /** It must wait: {@code forNow} if requests in flight are all that is in its way. */
    record Blocked(Budget budget, Quote quote, boolean forNow) implements Fit {
        @Override
        public Waiting waiting() {
            String owner = budget.scope().shown();
            if (budget.unit() == Unit.MONEY && quote.prices() == null) {
                String model = quote.estimate().model();
                return new Waiting(
                        Reason.NO_PRICE,
                        Waiting.INDEFINITELY,
                        owner + " has a budget, and " + model
                                + " has no price; give it one with PUT /api/prices/{model}");
            }
            boolean tokens = budget.unit() == Unit.TOKENS;
            return new Waiting(
                    tokens ? Reason.TOKEN_BUDGET : Reason.BUDGET,
                    forNow ? Waiting.INDEFINITELY : budget.renewsAt(),
                    owner + ": " + obstacle(tokens ? "token budget" : "budget"));
        }

        private String obstacle(String name) {
            return forNow
                    ? "requests in flight have reserved the rest of its " + name
                            + "; one with no output cap reserves the model's longest answer, so set max_tokens or its like"
                    : "the next request could pass its " + name;
        }
    }

    default boolean admitted() {
        return !(this instanceof Blocked);
    }

    /** Whether only a larger budget, a new period or a price can let it go. */
    default boolean hopeless() {
        return this instanceof Blocked blocked && !blocked.forNow;
    }

    /**
     * A request goes whole if it fits, or will once those in flight have ended. Otherwise it gets the cap that fits, but
     * not while they hold most of what is left: an answer that is cut is money lost.
     *
     * @param leastCap below this a cap is known to be of no use
     */
    static Fit of(List<Budget> budgets, Quote quote, long leastCap) {
        long atRest = quote.longestOutput();
        long now = atRest;
        Budget tightest = null;
        for (Budget budget : budgets) {
            long least = Math.max(leastCap, smallestCap(budget, quote));
            long unspent = quote.outputFor(budget.unit(), budget.unspent(), least);
            if (unspent < 0) {
                return new Blocked(budget, quote, false);
            }
            long free = budget.reserved() == 0 ? unspent : quote.outputFor(budget.unit(), budget.free(), least);
            atRest = Math.min(atRest, unspent);
            if (free < now) {
                now = free;
                tightest = budget;
            }
        }
        boolean enough = now >= (atRest == quote.longestOutput() ? atRest : atRest / 2);
        return enough || tightest == null ? new Admitted(budgets, quote, now) : new Blocked(tightest, quote, true);
    }

    /** A caller's own cap is lowered only to keep more than a hundredth of a sum of money from lying idle. */
    private static long smallestCap(Budget budget, Quote quote) {
        TokenDemand demand = quote.estimate().demand();
        if (demand.uncapped()) {
            return demand.mostOutput(SMALLEST_CAP);
        }
        return budget.unit() == Unit.MONEY && budget.unspent() > budget.limit() / 100
                ? SMALLEST_CAP
                : quote.longestOutput();
    }

    /** Why it must wait, or null if it need not. */
    default @Nullable Waiting waiting() {
        return null;
    }
}
