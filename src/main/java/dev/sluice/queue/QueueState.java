package dev.sluice.queue;

import dev.sluice.provider.TokenBudget;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Target;
import dev.sluice.task.Waiting;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A queue as the dispatcher sees it. */
final class QueueState {
    final Gate gate;
    final TokenBudget budget;

    /** One task at a time stands at the gate. The others wait in their lanes, where a later arrival can pass them. */
    boolean taskAtGate;

    /** By model, a request that was set aside because the budget has too little left for it. */
    final Map<String, Target> overBudget = new HashMap<>();

    private QueueSettings settings;

    QueueState(QueueSettings settings, long tokensUsed, Scheduler engine) {
        this.settings = settings;
        this.gate = new Gate(settings, engine);
        this.budget = new TokenBudget(settings.tokenBudget(), tokensUsed);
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
    Waiting whyNot(Target next) {
        return Waiting.graver(budget.whyNot(settings.name(), next), gate.whyClosed());
    }
}
