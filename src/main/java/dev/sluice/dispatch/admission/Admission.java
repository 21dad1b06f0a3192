package dev.sluice.dispatch.admission;

import dev.sluice.dispatch.attempt.Start;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.request.Budget;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import org.jspecify.annotations.Nullable;

/** Everything that one start holds, from the gate's permit to its share of memory. */
public final class Admission implements Start {
    private final Gate.Permit permit;
    private final QuotaPermit pass;
    private final Budget budget;
    private final long reserved;
    private final Capacity.Share share;
    private boolean claimed;
    private boolean sent;

    public Admission(Task task, Gate.Permit permit, QuotaPermit pass, Budget budget, Capacity capacity) {
        this.permit = permit;
        this.pass = pass;
        this.budget = budget;
        this.reserved = budget.reserve(task.next());
        this.share = capacity.take(task);
    }

    @Override
    public QuotaPermit pass() {
        return pass;
    }

    @Override
    public Budget budget() {
        return budget;
    }

    @Override
    public long reserved() {
        return reserved;
    }

    @Override
    public @Nullable RateRecord spend() {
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

    public void end() {
        share.release();
    }
}
