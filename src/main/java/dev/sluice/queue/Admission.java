package dev.sluice.queue;

import dev.sluice.pipeline.Start;
import dev.sluice.provider.Pass;
import dev.sluice.provider.TokenBudget;
import dev.sluice.store.Spends.Spend;
import dev.sluice.task.Task;
import org.jspecify.annotations.Nullable;

/** Everything that one start holds, from the gate's permit to its share of memory. */
final class Admission implements Start {
    private final Gate.Permit permit;
    private final Pass pass;
    private final TokenBudget budget;
    private final long reserved;
    private final Capacity.Share share;
    private boolean claimed;
    private boolean sent;

    Admission(Task task, Gate.Permit permit, Pass pass, TokenBudget budget, Capacity capacity) {
        this.permit = permit;
        this.pass = pass;
        this.budget = budget;
        this.reserved = budget.reserve(task.next());
        this.share = capacity.take(task);
    }

    @Override
    public Pass pass() {
        return pass;
    }

    @Override
    public TokenBudget budget() {
        return budget;
    }

    @Override
    public long reserved() {
        return reserved;
    }

    @Override
    public @Nullable Spend spend() {
        return permit.spend();
    }

    @Override
    public void claimed() {
        if (!claimed) {
            claimed = true;
            permit.used();
            share.claimed();
        }
    }

    @Override
    public void sent() {
        if (!sent) {
            sent = true;
            permit.used();
        }
    }

    @Override
    public void answered(int bytes) {
        share.answered(bytes);
    }

    void end() {
        share.release();
    }
}
