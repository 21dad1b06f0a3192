package dev.sluice.dispatch.attempt;

import dev.sluice.dispatch.admission.Admission;
import dev.sluice.dispatch.attempt.TaskRequests.Answered;
import dev.sluice.dispatch.packing.Packable;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.routing.SharedPermit;
import dev.sluice.request.Outcome;
import dev.sluice.request.Request;
import dev.sluice.request.Reservation;
import dev.sluice.support.MemoryBudget;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import org.jspecify.annotations.Nullable;

/** The task's side of a request that it has handed to the packer: its row, its budget and its answer. */
final class PackedSending implements Packable {
    private final TaskRequests requests;
    private final TaskRow row;
    private final Admission admission;
    private final Request request;
    private final byte[] body;
    private final MemoryBudget.Claim answerMemory;
    private final UniEmitter<? super Answered> caller;
    private int attempt;

    PackedSending(
            TaskRequests requests,
            Request request,
            byte[] body,
            MemoryBudget.Claim answerMemory,
            UniEmitter<? super Answered> caller) {
        this.requests = requests;
        this.row = requests.row;
        this.admission = requests.admission;
        this.request = request;
        this.body = body;
        this.answerMemory = answerMemory;
        this.caller = caller;
    }

    @Override
    public Task task() {
        return row.latest();
    }

    @Override
    public Request request() {
        return request;
    }

    @Override
    public @Nullable Reservation reserve(QuotaPermit route) {
        return requests.reserveNow(new SharedPermit(route), request.estimate());
    }

    @Override
    public Uni<Integer> count(QuotaPermit route) {
        row.change(row.latest().withNext(request.estimate()));
        row.changeCounts(counts -> counts.sent(route.provider().name()));
        attempt = row.latest().attemptCounts().attempts();
        return row.write().replaceWith(attempt);
    }

    @Override
    public void uncount() {
        row.changeCounts(counts -> counts.attempts() == attempt ? counts.unsent() : counts);
    }

    @Override
    public void sent() {
        admission.sent();
    }

    @Override
    public void charge(Outcome share) {
        row.changeCounts(counts -> counts.used(share.settlement().ending().spent()));
    }

    @Override
    public void answer(Outcome share, Runnable onStored) {
        admission.answered(share.body().length);
        answerMemory.onRelease(onStored);
        caller.complete(requests.settled(share));
    }

    @Override
    public void fail(Throwable failure) {
        row.change(row.latest().withNext(request.estimate()));
        caller.fail(failure);
    }

    @Override
    public void sendAlone(@Nullable QuotaPermit permit, Runnable onAnswered) {
        Reservation held = permit == null ? null : requests.reserveNow(permit, request.estimate());
        if (permit != null && held == null) {
            permit.refund();
        }
        requests.sendAlone(request, body, answerMemory, held)
                .invoke(onAnswered)
                .subscribe()
                .with(caller::complete, caller::fail);
    }
}
