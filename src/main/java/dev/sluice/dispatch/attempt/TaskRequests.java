package dev.sluice.dispatch.attempt;

import dev.sluice.dispatch.admission.Admission;
import dev.sluice.dispatch.packing.PackMember;
import dev.sluice.dispatch.packing.Packer;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Failure;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.wire.EmbeddingsRequest;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.ProviderFailure.Exposure;
import dev.sluice.request.Request;
import dev.sluice.request.RequestRunner;
import dev.sluice.request.RequestRunner.Recorded;
import dev.sluice.request.Reservation;
import dev.sluice.request.Stopped;
import dev.sluice.request.budget.Balances;
import dev.sluice.request.budget.BudgetHold;
import dev.sluice.request.budget.Fit;
import dev.sluice.request.budget.SentCap;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.store.tasks.TaskProgress.Applied;
import dev.sluice.support.MemoryBudget;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The requests of one attempt, any number at once, and their rows in the task's ledger. */
final class TaskRequests {
    /** How long an ended request may take to give back its reservation, which needs a commit. */
    private static final long SETTLING_MS = 1000;

    /** A good answer, which the pipeline has yet to accept. */
    record Answered(Outcome outcome, Consumer<@Nullable ProviderFailure> closing) {
        /** Has the task's next write tell the ledger: that it was good, or what the pipeline has found wrong. */
        void close(@Nullable ProviderFailure failure) {
            closing.accept(failure);
        }
    }

    final TaskRow row;
    final Admission admission;

    private final AttemptContext context;
    private final List<PackMember> packed = new ArrayList<>(0);
    private final List<RequestRunner> open = new ArrayList<>(1);

    private int routed;
    private long lastEndedAt;
    private boolean closed;
    private boolean stopped;
    private boolean lostWork;

    TaskRequests(AttemptContext context, TaskRow row, Admission admission) {
        this.context = context;
        this.row = row;
        this.admission = admission;
    }

    /** Commits the claim together with whatever is attached to the row. */
    Uni<Applied> claim() {
        row.change(
                row.latest().started(context.store().replica(), context.loop().now()));
        row.attachments().count(admission.rateRecord());
        return row.write().invoke(admission::claimed);
    }

    /** With no body, the request's ledger row shares the claim's commit, and the task's input is sent. */
    Uni<Answered> send(
            String step,
            Endpoint endpoint,
            RequestEstimate estimate,
            byte @Nullable [] body,
            MemoryBudget.Claim answerMemory) {
        TaskSpec spec = row.latest().spec();
        var request = new Request(step, endpoint, estimate, spec.timeoutMs(), Request.Sender.of(spec));
        boolean packable = Packer.takes(row.latest(), endpoint, estimate);
        if (packable && admission.place() != null) {
            return body != null
                    ? pack(request, body, answerMemory)
                    : claim().chain(claim -> pack(request, Objects.requireNonNull(claim.input()), answerMemory));
        }
        Reservation held = admission.reservationFor(estimate);
        return packable && held == null && body != null
                ? pack(request, body, answerMemory)
                : sendAlone(request, body, answerMemory, held);
    }

    private Uni<Answered> pack(Request request, byte[] body, MemoryBudget.Claim answerMemory) {
        EmbeddingsRequest parts = closed ? null : EmbeddingsRequest.of(body);
        if (parts == null) {
            return sendAlone(request, body, answerMemory, null);
        }
        return Uni.createFrom().emitter(caller -> {
            var sending = new PackedSending(this, request, body, answerMemory, caller);
            PackMember member = context.packer().add(sending, parts, admission.place());
            packed.add(member);
            caller.onTermination(() -> packed.remove(member));
        });
    }

    Answered settled(Outcome share) {
        return new Answered(share, failure -> {});
    }

    /** Null if the task's budgets do not admit it. */
    @Nullable
    Reservation reserveNow(QuotaPermit quota, RequestEstimate estimate) {
        admission.giveBack();
        Fit fit = context.balances().fit(row.latest(), estimate);
        return fit.admitted()
                ? new Reservation(quota, estimate, context.balances().hold(row.latest(), fit))
                : null;
    }

    Uni<Answered> sendAlone(
            Request request, byte @Nullable [] body, MemoryBudget.Claim answerMemory, @Nullable Reservation held) {
        admission.giveBack();
        if (closed) {
            if (held != null) {
                held.release();
            }
            return Uni.createFrom().failure(Stopped.INSTANCE);
        }
        RequestEstimate estimate = request.estimate();
        var sending = new Sending(request, body, answerMemory);
        open.add(sending.runner);
        Uni<Outcome> outcome = held == null
                ? sending.runner.run(reserve(estimate).map(sending::holding), sending::record, admission::sent)
                : sending.runner.run(sending.holding(held), sending::record, admission::sent);
        return outcome.onItemOrFailure().transform(sending::ended);
    }

    /** Sends nothing more. Requests that have left go on, since they are paid for. */
    void close() {
        closed = true;
        if (!open.isEmpty()) {
            List.copyOf(open).forEach(RequestRunner::withdraw);
        }
        List.copyOf(packed).forEach(PackMember::withdraw);
    }

    /** Also closes the connections of those that have left. */
    void stop(String outcome) {
        closed = true;
        stopped = true;
        List.copyOf(open).forEach(runner -> runner.abort(outcome));
        List.copyOf(packed).forEach(member -> member.stop(outcome));
    }

    /** Whether a request was stopped that the provider may have worked on. */
    boolean lostWork() {
        return lostWork;
    }

    private Uni<Reservation> reserve(RequestEstimate estimate) {
        Balances balances = context.balances();
        if (!(balances.fit(row.latest(), estimate) instanceof Fit.Blocked blocked)) {
            return context.line()
                    .acquire(estimate, row.latest().seq(), row.latest().spec().tenant())
                    .chain(quota -> {
                        Reservation reserved = reserveNow(quota, estimate);
                        if (reserved != null) {
                            return Uni.createFrom().item(reserved);
                        }
                        quota.refund();
                        return reserve(estimate);
                    });
        }
        // With none of its own reservations to come back, the task is better off waiting as a row.
        long now = context.loop().now();
        long patientUntil = (routed > 0 ? now : lastEndedAt) + SETTLING_MS;
        return blocked.hopeless() || patientUntil <= now
                ? Uni.createFrom().failure(new Postponed(blocked.waiting()))
                : balances.nextChange(patientUntil).chain(() -> reserve(estimate));
    }

    /** For a request that another class sends. */
    Uni<Reservation> reservationFor(RequestEstimate estimate) {
        Reservation held = closed ? null : admission.reservationFor(estimate);
        return held != null
                ? Uni.createFrom().item(held)
                : closed ? Uni.createFrom().failure(Stopped.INSTANCE) : reserve(estimate);
    }

    /** Throws if the store has refused to open the ledger row of the task's request of this number. */
    void requireAdmitted(long requestId, int attempt) {
        if (requestId == Ledger.REFUSED) {
            row.changeCounts(counts -> counts.attempts() == attempt ? counts.unsent() : counts);
            throw backToQueue();
        }
    }

    /** The task waits as a row, where its budgets are checked again. */
    static Postponed backToQueue() {
        return new Postponed(new Waiting(Waiting.Reason.BUDGET, Waiting.INDEFINITELY, ""));
    }

    private final class Sending {
        private final RequestRunner runner;
        private final RequestEstimate estimate;
        private final byte @Nullable [] body;

        /** Its number among the task's requests, once it is routed. */
        private int attempt;

        private BudgetHold budgets = BudgetHold.NONE;
        private boolean withheld;

        Sending(Request request, byte @Nullable [] body, MemoryBudget.Claim answerMemory) {
            this.runner = new RequestRunner(request, context.loop(), answerMemory, null);
            this.estimate = request.estimate();
            this.body = body;
        }

        Reservation holding(Reservation reservation) {
            budgets = reservation.budgets();
            return reservation;
        }

        Uni<Recorded> record(Ledger.Entry entry, @Nullable RateRecord rate) {
            routed++;
            row.change(row.latest().withNext(estimate));
            row.changeCounts(counts -> counts.sent(entry.provider()));
            attempt = row.latest().attemptCounts().attempts();
            int place = row.attachments().open(entry, attempt);
            row.attachments().count(rate);
            return (body == null ? claim() : row.write()).map(applied -> {
                requireAdmitted(applied.requestIds()[place], attempt);
                if (!context.holdsLease().getAsBoolean()) {
                    // Only this one is kept from leaving. The task's others in flight are paid for.
                    close();
                    withheld = true;
                    runner.abort(Failure.INTERRUPTED.code());
                }
                return new Recorded(
                        applied.requestIds()[place],
                        attempt,
                        body == null ? Objects.requireNonNull(applied.input()) : body);
            });
        }

        Answered ended(@Nullable Outcome outcome, @Nullable Throwable unsent) {
            open.remove(runner);
            routed -= attempt > 0 ? 1 : 0;
            lastEndedAt = attempt > 0 ? context.loop().now() : lastEndedAt;
            if (outcome == null || outcome.failure() != null) {
                // The task waits for the quota of the request that it did not get past.
                row.change(row.latest().withNext(estimate));
            }
            if (outcome == null) {
                throw unsent instanceof RuntimeException known ? known : new IllegalStateException(unsent);
            }
            admission.answered(outcome.body().length);
            row.changeCounts(counts -> counts.used(outcome.settlement().ending().spent()));
            SentCap.Setback setback = budgets.setbackIn(outcome);
            if (setback != null) {
                row.change(row.latest().withNext(estimate));
                row.changeCounts(counts -> counts.needing(setback.leastCap()));
                row.attachments().close(outcome.settlement().withOutcome(setback.outcome()), attempt, null);
                throw backToQueue();
            }
            var answered = new Answered(
                    outcome,
                    failure -> row.attachments()
                            .close(
                                    failure == null
                                            ? outcome.settlement()
                                            : outcome.settlement().withOutcome(failure.code()),
                                    attempt,
                                    failure == null ? null : failure.detail()));
            ProviderFailure failure = outcome.failure();
            if (failure != null) {
                answered.close(failure);
                lostWork |= stopped && failure.grounds().exposure() != Exposure.UNPROCESSED;
                throw stopped || withheld ? Stopped.INSTANCE : failure;
            }
            return answered;
        }
    }
}
