package dev.sluice.request;

import dev.sluice.request.budget.BudgetHold;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.QuotaPermit;
import org.jspecify.annotations.Nullable;

/** What a routed request holds until it ends: a provider's quota, and its part of its budgets. */
public final class Reservation {
    final QuotaPermit quota;
    final long tokens;
    final BudgetHold budgets;

    private final RequestEstimate estimate;

    public Reservation(QuotaPermit quota, RequestEstimate estimate, BudgetHold budgets) {
        this.quota = quota;
        this.estimate = estimate;
        this.budgets = budgets;
        this.tokens = budgets.tokens(estimate);
    }

    public BudgetHold budgets() {
        return budgets;
    }

    /** Whether it will do for another request than the one that it was made for. */
    public boolean covers(RequestEstimate other) {
        TokenDemand held = estimate.demand();
        TokenDemand wanted = other.demand();
        return estimate.model().equals(other.model())
                && other.boundTo() == estimate.boundTo()
 && other.bytes() <= estimate.bytes()
                && wanted.promptTokens() <= held.promptTokens()
                && wanted.outputCap() == held.outputCap()
                && wanted.tier() == held.tier();
    }

    /** The request was never sent. */
    public void release() {
        quota.refund();
        budgets.release();
    }
}
