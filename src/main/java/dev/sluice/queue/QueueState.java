package dev.sluice.queue;

import dev.sluice.provider.TokenBudget;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Task;
import dev.sluice.task.Waiting;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import org.jspecify.annotations.Nullable;

/**
 * A queue as the dispatcher sees it. The backlog keeps one place in line at the gate, and which task gets the permit
 * is decided only when it comes, so a task that arrives meanwhile can still go first.
 */
final class QueueState {
    final Gate gate;
    final TokenBudget budget;
    private final String name;
    private final Runnable dispatch;
    private @Nullable Cancellable placeInLine;
    private Gate.@Nullable Permit inHand;
    private boolean refused;

    /** {@code dispatch} starts whatever can start. */
    QueueState(QueueSettings settings, long tokensUsed, Scheduler engine, Runnable dispatch) {
        this.name = settings.name();
        this.gate = new Gate(settings, engine);
        this.budget = new TokenBudget(settings.tokenBudget(), tokensUsed);
        this.dispatch = dispatch;
    }

    void configure(QueueSettings settings) {
        budget.setLimit(settings.tokenBudget());
        gate.configure(settings);
    }

    boolean mayStart() {
        boolean may = inHand != null || (placeInLine == null && gate.isOpen());
        refused |= !may;
        return may;
    }

    /** Emits at once after {@link #mayStart}. */
    Uni<Gate.Permit> permit() {
        Gate.Permit permit = inHand;
        inHand = null;
        return permit == null ? gate.acquire() : Uni.createFrom().item(permit);
    }

    /** Ends a round of starts: gives back a permit that no task took, and lines up if tasks wait at a closed gate. */
    void settle(boolean backlog) {
        if (inHand != null) {
            inHand.refund();
            inHand = null;
        }
        // The gate may have opened since it refused a start, and then answers at once.
        if (backlog && placeInLine == null && (refused || !gate.isOpen())) {
            var place = gate.acquire().subscribe().with(permit -> {
                placeInLine = null;
                inHand = permit;
                dispatch.run();
            });
            placeInLine = inHand == null ? place : null;
        } else if (!backlog && placeInLine != null) {
            placeInLine.cancel();
            placeInLine = null;
        }
        refused = false;
    }

    @Nullable
    Waiting whyNot(Task next) {
        return Waiting.graver(budget.whyNot(name, next.next()), gate.whyClosed());
    }
}
