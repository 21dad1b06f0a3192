package dev.sluice.request.budget;

import dev.sluice.model.Earmark;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.transport.Provider;
import dev.sluice.request.Outcome;
import org.jspecify.annotations.Nullable;

/** One request's part of its budgets, until its ledger row holds that, and the output cap on which it was admitted. */
public final class BudgetHold {
    /** Of a request over which no budget is known. */
    public static final BudgetHold NONE = new BudgetHold(Earmark.NONE);

    /** Of a request that counts against no budget. */
    public static final BudgetHold EXEMPT = new BudgetHold(null);

    private final @Nullable Earmark earmark;
    private Fit.@Nullable Admitted admitted;
    private @Nullable OutputCaps caps;
    private @Nullable Runnable giveBack;
    private @Nullable SentCap sentCap;

    private BudgetHold(@Nullable Earmark earmark) {
        this.earmark = earmark;
    }

    BudgetHold(Fit.Admitted admitted, long task, long replica, OutputCaps caps, Runnable giveBack) {
        this(new Earmark(task, admitted.amounts(), replica));
        this.admitted = admitted;
        this.caps = caps;
        this.giveBack = giveBack;
    }

    public @Nullable Earmark earmark() {
        return earmark;
    }

    /** What its queue counts until it ends. Without a budget that is the estimate, which stands if no answer ever comes. */
    public long tokens(RequestEstimate request) {
        TokenDemand demand = request.demand();
        return admitted == null
                ? (long) demand.promptTokens() + Math.max(0, demand.outputCap())
                : admitted.amounts().tokens();
    }

    /** The body as it must be sent to this provider, which knows the model by this name. */
    public byte[] fitted(byte[] body, Endpoint endpoint, Provider provider, String model) {
        if (admitted == null || caps == null || !admitted.needsCap()) {
            return body;
        }
        sentCap = new SentCap(caps, admitted.quote().estimate(), endpoint, provider, model, admitted.output());
        return sentCap.writeInto(body);
    }

    /** The output to which {@link #fitted} caps the request, or 0. */
    public long cap() {
        return admitted != null && admitted.needsCap() ? admitted.output() : 0;
    }

    /** Null unless a cap of Sluice's kept the request from a whole answer. Ask once. */
    public SentCap.@Nullable Setback setbackIn(Outcome outcome) {
        return sentCap == null ? null : sentCap.judge(outcome);
    }

    /** For a live call, whose caller gets an answer that was cut as it is. Throws {@link OverBudget}. */
    public void askAgainIfCapWasRefused(Outcome outcome) {
        SentCap.Setback setback = setbackIn(outcome);
        if (setback != null && !setback.cut()) {
            throw new OverBudget(setback.leastCap());
        }
    }

    /** The store holds it from now on, or the request will not be sent. */
    public void release() {
        Runnable once = giveBack;
        if (once != null) {
            giveBack = null;
            once.run();
        }
    }
}
