package dev.sluice.request;

import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.request.budget.BudgetHold;
import dev.sluice.request.budget.OverBudget;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request that belongs to no task, and so writes its ledger row by itself. It is never retried. */
public final class StandaloneRequest {
    private record Opening(Ledger.Entry entry, @Nullable RateRecord rate) {}

    private static final Store.Batch<Opening, Long> OPEN = (tx, openings) -> {
        RateRecords.record(
                tx,
                openings.stream().map(Opening::rate).filter(Objects::nonNull).toList());
        return openings.stream()
                .map(opening -> tx.ledger().openAlone(opening.entry()))
                .toList();
    };

    private static final Store.Batch<Ledger.Settlement, Ledger.Settlement> CLOSE = (tx, settlements) -> {
        settlements.forEach(tx.ledger()::close);
        return settlements;
    };

    private final Store store;

    private final Scheduler loop;
    private final Request request;
    private final byte[] body;
    private final MemoryBudget.Claim answerMemory;
    private final RequestRunner runner;
    private BudgetHold budgets = BudgetHold.EXEMPT;
    private boolean answerKept;

    public StandaloneRequest(
            Store store,
            Scheduler loop,
            MemoryBudget memory,
            Request request,
            byte[] body,
            Exchange.@Nullable Streamer streamer) {
        this.store = store;

        this.loop = loop;
        this.request = request;
        this.body = body;
        this.answerMemory = memory.claim(Use.RELAYED);
        this.runner = new RequestRunner(request, loop, answerMemory, streamer);
    }

    /** Leaves the answer counted after the request has ended, until the returned claim is released. */
    public MemoryBudget.Claim keepAnswer() {
        answerKept = true;
        return answerMemory;
    }

    /** Has it count against budgets. Sending then fails with {@link OverBudget} if the store finds no room for it. */
    public void within(BudgetHold hold) {
        budgets = hold;
    }

    /** Any thread may subscribe. Cancelling aborts the request, and the ledger still learns of it. */
    public Uni<Outcome> send(Uni<QuotaPermit> permit) {
        return Uni.createFrom()
                .<Outcome>emitter(caller -> loop.execute(() -> run(permit, caller)))
                .onCancellation()
                .invoke(() -> loop.execute(this::hangUp));
    }

    private void run(Uni<QuotaPermit> permit, UniEmitter<? super Outcome> caller) {
        runner.run(permit.map(quota -> new Reservation(quota, request.estimate(), budgets)), this::record, () -> {})
                .subscribe()
                .with(
                        outcome -> {
                            store.writeUntilCommitted(CLOSE, outcome.settlement())
                                    .subscribe()
                                    .with(closed -> {});
                            caller.complete(outcome);
                            if (!answerKept) {
                                answerMemory.release();
                            }
                        },
                        caller::fail);
    }

    private Uni<RequestRunner.Recorded> record(Ledger.Entry entry, @Nullable RateRecord rate) {
        return store.write(OPEN, new Opening(entry, rate)).map(id -> {
            if (id == Ledger.REFUSED) {
                throw new OverBudget(0);
            }
            return new RequestRunner.Recorded(id, 1, body);
        });
    }

    private void hangUp() {
        answerKept = false;
        answerMemory.release();
        runner.abort(Ledger.Ending.CANCELLED);
    }
}
