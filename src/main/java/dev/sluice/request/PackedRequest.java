package dev.sluice.request;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Failure;
import dev.sluice.model.FinishReason;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Slice;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.wire.EmbeddingsAnswer;
import dev.sluice.provider.wire.EmbeddingsRequest;
import dev.sluice.provider.wire.MalformedAnswer;
import dev.sluice.request.ProviderFailure.Exposure;
import dev.sluice.request.budget.BudgetHold;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.PackShares;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The embeddings requests of several tasks, sent as one. It has one row in the ledger, which it opens and closes for all
 * of them at once, so their shares add up whatever becomes of each task. Lives on the event loop.
 */
public final class PackedRequest {
    /** A larger answer is cut up on a worker thread. */
    private static final int SMALL_ANSWER_BYTES = 256 << 10;

    /** Requests are recorded only while the dispatcher of {@code epoch} has the lease. */
    public record Context(Store store, Scheduler loop, MemoryBudget memory, long epoch, BooleanSupplier holdsLease) {}

    /** One task's request, and what it has reserved of its own budgets. */
    public record Part(Request request, EmbeddingsRequest body, Reservation reservation, Ledger.Share share) {}

    private final Context context;
    private final List<Part> parts;
    private final byte[] body;
    private final RequestEstimate estimate;
    private final RequestRunner runner;
    private final List<PackShares.Part> shares = new ArrayList<>();
    private boolean aborted;

    /** The answer is counted in {@code answerMemory}, which the caller releases once the tasks have stored it. */
    public PackedRequest(Context context, List<Part> parts, MemoryBudget.Claim answerMemory) {
        Request first = parts.get(0).request;
        int tokens = parts.stream().mapToInt(PackedRequest::weightOf).sum();
        this.context = context;
        this.parts = parts;
        this.body = EmbeddingsRequest.join(parts.stream().map(Part::body).toList());
        this.estimate = new RequestEstimate(first.estimate().model(), new TokenDemand(tokens, 0), body.length);
        var whole = new Request(first.step(), Endpoint.EMBEDDINGS, estimate, first.timeoutMs(), first.sender());
        this.runner = new RequestRunner(whole, context.loop, answerMemory, null);
    }

    /** No provider counts tokens by input, so the estimates divide them. */
    private static int weightOf(Part part) {
        return Math.max(1, part.request.estimate().demand().promptTokens());
    }

    /** Gives each part's outcome, whose settlement is on its way to the store. Fails only if nothing was sent. */
    public Uni<List<Outcome>> send(QuotaPermit permit, Runnable onSent) {
        return runner.run(new Reservation(permit, estimate, BudgetHold.EXEMPT), this::open, onSent)
                .chain(this::divide);
    }

    public void abort(String outcome) {
        aborted = true;
        runner.abort(outcome);
    }

    public boolean aborted() {
        return aborted;
    }

    private Uni<RequestRunner.Recorded> open(Ledger.Entry whole, @Nullable RateRecord rate) {
        long mark = 0;
        for (Part part : parts) {
            var slice = new Slice(mark, mark + weightOf(part), estimate.demand().promptTokens(), parts.size());
            shares.add(new PackShares.Part(entryOf(part, shares.size(), whole), part.share, slice));
            mark = slice.to();
        }
        return context.store
                .<@Nullable Long>writeUntilCommitted(tx -> {
                    if (tx.epoch() != context.epoch) {
                        return null;
                    }
                    RateRecords.record(tx, Stream.ofNullable(rate).toList());
                    return tx.ledger().openPack(shares);
                })
                .onTermination()
                .invoke(() -> parts.forEach(part -> part.reservation.release()))
                .map(id -> {
                    if (id == null) {
                        throw Stopped.INSTANCE;
                    } else if (id == Ledger.REFUSED) {
                        throw new Postponed(new Waiting(Waiting.Reason.BUDGET, Waiting.INDEFINITELY, ""));
                    } else if (!context.holdsLease.getAsBoolean()) {
                        abort(Failure.INTERRUPTED.code());
                    }
                    return new RequestRunner.Recorded(id, parts.get(0).share.attempt(), body);
                });
    }

    private static Ledger.Entry entryOf(Part part, int place, Ledger.Entry whole) {
        Request.Sender sender = part.request.sender();
        return new Ledger.Entry(
                part.request.step(),
                whole.provider(),
                whole.model(),
                sender.keyName(),
                sender.queue(),
                sender.group(),
                whole.sentAt(),
                part.reservation.tokens,
                Objects.requireNonNull(part.reservation.budgets.earmark()).atPlace(place));
    }

    private Uni<List<Outcome>> divide(Outcome whole) {
        ProviderFailure failure = whole.failure();
        if (failure != null) {
            return Uni.createFrom().item(() -> fail(whole, failure.ofPack(parts.size())));
        }
        Uni<List<byte[]>> cutting = Uni.createFrom().item(() -> cut(whole));
        if (whole.body().length > SMALL_ANSWER_BYTES) {
            cutting = cutting.runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
                    .emitOn(context.loop);
        }
        return cutting.onItemOrFailure()
                .transform((answers, fault) -> fault == null
                        ? close(whole, answers, null)
                        : fail(whole, ProviderFailure.invalidAnswer(describe(fault))));
    }

    private String describe(Throwable fault) {
        return "The answer to a request shared by " + parts.size() + " could not be divided"
                + (fault instanceof MalformedAnswer ? ": " + fault.getMessage() + "." : ".");
    }

    private List<byte[]> cut(Outcome whole) {
        long tokens = whole.settlement().ending().spent().total();
        var answer = new EmbeddingsAnswer(
                whole.body(),
                parts.stream().mapToInt(part -> part.body.inputs()).sum());
        List<byte[]> answers = new ArrayList<>(parts.size());
        for (int i = 0, first = 0; i < parts.size(); i++) {
            int inputs = parts.get(i).body.inputs();
            answers.add(answer.part(first, inputs, shares.get(i).slice().inTokens(tokens)));
            first += inputs;
        }
        return answers;
    }

    private List<Outcome> fail(Outcome whole, ProviderFailure failure) {
        return close(whole, Collections.nCopies(parts.size(), failure.body()), failure);
    }

    private List<Outcome> close(Outcome whole, List<byte[]> answers, @Nullable ProviderFailure failure) {
        Ledger.Settlement settled =
                failure == null ? whole.settlement() : whole.settlement().withOutcome(failure.code());
        boolean maybeBilled = failure == null || failure.grounds().exposure() == Exposure.MAYBE_BILLED;
        List<Outcome> outcomes = new ArrayList<>(parts.size());
        for (int i = 0; i < parts.size(); i++) {
            Reservation reservation = parts.get(i).reservation;
            Ledger.Ending ending = settled.ending().part(shares.get(i).slice());
            long charged = ending.usage() != null ? ending.usage().total() : maybeBilled ? reservation.tokens : 0;

            var own = new Ledger.Settlement(settled.id(), shares.get(i).entry(), ending, charged);
            outcomes.add(new Outcome(answers.get(i), whole.headers(), failure, own, FinishReason.NONE));
        }
        List<Ledger.Settlement> settlements =
                outcomes.stream().map(Outcome::settlement).toList();
        // It is submitted ahead of the tasks' own writes, so no task ends before its share is settled.
        context.store
                .writeUntilCommitted(tx -> {
                    tx.ledger().closePack(settled, settlements);
                    if (failure != null) {
                        shares.forEach(part -> tx.ledger().explain(part.share(), failure.detail()));
                    }
                    return settled;
                })
                .subscribe()
                .with(closed -> {});
        return outcomes;
    }
}
