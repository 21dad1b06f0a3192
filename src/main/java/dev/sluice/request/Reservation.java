package dev.sluice.request;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.QuotaPermit;
import org.jspecify.annotations.Nullable;

/** What a routed request holds until it ends: a provider's quota, and its part of a budget. */
public final class Reservation {
    final QuotaPermit quota;
    final long tokens;

    private final RequestEstimate estimate;
    private final @Nullable Budget budget;

    /** The budget must have admitted the request just now. */
    public Reservation(QuotaPermit quota, RequestEstimate estimate, @Nullable Budget budget) {
        this.quota = quota;
        this.estimate = estimate;
        this.budget = budget;
        this.tokens = budget == null ? 0 : budget.reserve(estimate);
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
                && wanted.flex() == held.flex();
    }

    /** The request was never sent. */
    public void release() {
        quota.refund();
        charge(0);
    }

    void charge(long used) {
        if (budget != null) {
            budget.settle(tokens, used);
        }
    }
}
