package dev.sluice.dispatch;

import dev.sluice.dispatch.admission.Gate;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Waiting;
import dev.sluice.request.Budget;
import dev.sluice.support.Scheduler;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A queue as the dispatcher sees it. */
final class QueueState {
    final Gate gate;
    final Budget budget;

    /** One task at a time stands at the gate. The others wait in their lanes, where a later arrival can pass them. */
    boolean taskAtGate;

    /** By model, a request that was set aside because the budget has too little left for it. */
    final Map<String, RequestEstimate> overBudget = new HashMap<>();

    private QueueSettings settings;

    QueueState(QueueSettings settings, long tokensUsed, Scheduler loop) {
        this.settings = settings;
        this.gate = new Gate(settings, loop);
        this.budget = new Budget(settings.tokenBudget(), tokensUsed);
    }

    /** Returns whether the budget has changed. */
    boolean configure(QueueSettings changed) {
        boolean otherBudget = changed.tokenBudget() != settings.tokenBudget();
        settings = changed;
        budget.setLimit(changed.tokenBudget());
        gate.configure(changed);
        return otherBudget;
    }

    boolean takesTask() {
        return !taskAtGate && !settings.paused();
    }

    @Nullable
    Waiting whyNot(RequestEstimate next) {
        return Waiting.graver(budget.whyNot(settings.name(), next), gate.whyClosed());
    }
}
