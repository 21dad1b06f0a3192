package dev.sluice.request;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.request.budget.BudgetHold;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;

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

    public Ledger.Entry entryFor(Request request, long now) {
        Request.Sender sender = request.sender();
        return new Ledger.Entry(
                request.step(),
                quota.provider().name(),
                modelThere(),
                sender.keyName(),
                sender.queue(),
                sender.group(),
                now,
                tokens,
                budgets.earmark());
    }

    /** The body with the provider's own name for the model, and the output cap that its budgets ask for. */
    public byte[] bodyFor(Request request, byte[] body) {
        return budgets.fitted(named(body), request.endpoint(), quota.provider(), modelThere());
    }

    private byte[] named(byte[] body) {
        try {
            return modelThere().equals(estimate.model())
                    ? body
                    : new JsonMembers(body, 0, body.length, "The body").with("model", modelThere());
        } catch (ApiError notForAnyProvider) {
            // It is not UTF-8, or has thousands of fields. The provider will say so.
            return body;
        }
    }

    private String modelThere() {
        return quota.provider().settings().nameFor(estimate.model());
    }

    /** The request was never sent. */
    public void release() {
        quota.refund();
        budgets.release();
    }
}
