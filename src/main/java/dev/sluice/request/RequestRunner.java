package dev.sluice.request;

import dev.sluice.model.Endpoint;
import dev.sluice.model.FinishReason;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Usage;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.EndedRequest;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import dev.sluice.request.ProviderFailure.Exposure;
import dev.sluice.request.budget.Quote;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one way of every request, be it a task's, a step's, a probe or a live call: wait for a route and reserve, write the
 * ledger, send, judge, settle. It runs one request, once, on the event loop.
 */
public final class RequestRunner {
    private static final String NOT_SENT = Ledger.Ending.UNSENT.outcome();

    /** About the pace of the fastest hosted models. */
    private static final long MOST_TOKENS_A_MS = 3;

    /** Commits the request's ledger row, with whatever else must be on disk before it leaves. */
    @FunctionalInterface
    public interface Recorder {
        Uni<Recorded> record(Ledger.Entry entry, @Nullable RateRecord rate);
    }

    /** The request's id, its number among its task's, and its body, which that same commit may have read. */
    public record Recorded(long id, int attempt, byte[] body) {}

    private final Request request;
    private final Scheduler loop;
    private final Exchange exchange;
    private @Nullable UniEmitter<? super Reservation> inLine;
    private boolean aborted;

    /** The answer is counted in {@code answerMemory}, which the caller releases once it has let go of the outcome. */
    public RequestRunner(
            Request request, Scheduler loop, MemoryBudget.Claim answerMemory, Exchange.@Nullable Streamer streamer) {
        this.request = request;
        this.loop = loop;
        this.exchange = new Exchange(request.endpoint(), loop, answerMemory, streamer);
    }

    /** Fails only while nothing is in the ledger. After that it emits, and the caller commits the outcome's settlement. */
    public Uni<Outcome> run(Uni<Reservation> reservation, Recorder recorder, Runnable onSent) {
        return Uni.createFrom()
                .<Reservation>emitter(waiter -> awaitRoute(reservation, waiter))
                .chain(reserved -> run(reserved, recorder, onSent));
    }

    /** Leaves the line, keeps the request from leaving, or closes its connection. */
    public void abort(String outcome) {
        withdraw();
        exchange.abort(exchange.begun() ? outcome : NOT_SENT);
    }

    /** Leaves the line with {@link Stopped}. A request that has its route goes on. */
    public void withdraw() {
        aborted = true;
        if (inLine != null) {
            inLine.fail(Stopped.INSTANCE);
        }
    }

    private void awaitRoute(Uni<Reservation> reservation, UniEmitter<? super Reservation> waiter) {
        if (aborted) {
            waiter.fail(Stopped.INSTANCE);
            return;
        }
        inLine = waiter;
        Cancellable waiting = reservation
                .subscribe()
                .with(
                        reserved -> {
                            inLine = null;
                            waiter.complete(reserved);
                        },
                        waiter::fail);
        if (inLine != null) {
            waiter.onTermination(waiting::cancel);
        }
    }

    /** The same for a request that has its route. */
    public Uni<Outcome> run(Reservation reserved, Recorder recorder, Runnable onSent) {
        QuotaPermit quota = reserved.quota;
        Ledger.Entry entry = reserved.entryFor(request, loop.now());
        return recorder.record(entry, quota.rateRecord()).onItemOrFailure().transformToUni((recorded, failure) -> {
            if (failure != null) {
                reserved.release();
                return Uni.createFrom().failure(failure);
            }
            reserved.budgets.release();
            Runnable leaving = () -> {
                quota.sent();
                onSent.run();
            };
            byte[] body = bodyFor(reserved, recorded.body());
            return exchange.send(quota.provider(), entry.model(), body, request.timeoutMs(), leaving, quota::headers)
                    .map(answer -> settle(reserved, recorded, entry, checked(quota, body, answer)))
                    .plug(outcome -> request.endpoint() == Endpoint.RESPONSES
                            ? outcome.call(ended -> quota.recordOrigin(
                                    request.endpoint(), request.sender().tenant(), ended.body()))
                            : outcome);
        });
    }

    /** One that cannot be given the output cap that its budgets ask for stays here. */
    private byte[] bodyFor(Reservation reserved, byte[] body) {
        try {
            return reserved.bodyFor(request, body);
        } catch (ApiError unreadable) {
            exchange.abort(NOT_SENT);
            return body;
        }
    }

    private Exchange.Answer checked(QuotaPermit quota, byte[] body, Exchange.Answer answer) {
        return request.endpoint() == Endpoint.EMBEDDINGS ? SameVectors.check(quota, body, answer) : answer;
    }

    private Outcome settle(Reservation reserved, Recorded recorded, Ledger.Entry entry, Exchange.Answer answer) {
        Verdict verdict = answer.verdict();
        Observation observation = verdict.observation();
        Blame blame = Blame.NOBODY;
        if (!answer.sent() && observation.kind() == Kind.ABANDONED) {
            reserved.quota.refund();
        } else {
            blame = reserved.quota.settle(observation.saying(verdict.message()));
        }
        var ending = new Ledger.Ending(
                Objects.requireNonNullElse(verdict.errorCode(), Ledger.Ending.OK),
                answer.durationMs(),
                answer.status(),
                observation.usage(),
                Billing.costOf(
                        reserved.quota.provider(),
                        entry.model(),
                        request.endpoint(),
                        answer,
                        request.estimate().tier()),
                verdict.requestId());
        long charged = chargeFor(reserved, recorded.body(), answer);

        if (exchange.begun()) {
            Request.Sender sender = request.sender();
            reserved.quota
                    .provider()
                    .ended(new EndedRequest(
                            request.endpoint(),
                            entry,
                            recorded.attempt(),
                            ending,
                            loop.now() - answer.durationMs(),
                            sender.taskId(),
                            sender.traceparent()));
        }
        return new Outcome(
                answer.body(),
                answer.headers(),
                ProviderFailure.of(answer, blame, reserved.quota.movesOn()),
                new Ledger.Settlement(recorded.id(), entry, ending, charged),
                FinishReason.named(verdict.finishReason()));
    }

    /** Without a count from the provider, a request that it may have billed costs the most that it could have. */
    private long chargeFor(Reservation reserved, byte[] body, Exchange.Answer answer) {
        Usage usage = answer.verdict().observation().usage();
        if (usage != null) {
            return usage.total();
        }
        if (Exposure.of(answer) != Exposure.MAYBE_BILLED) {
            return 0;
        }
        return WireFormat.of(request.endpoint()).runsInBackground(request.endpoint(), body)
                ? reserved.tokens
                : Math.min(reserved.tokens, mostUsed(request.estimate(), answer.body().length, answer.durationMs()));
    }

    /** An uncapped request that ends without a count cannot have written more than its time and its answer allow. */
    private static long mostUsed(RequestEstimate target, int answerBytes, long durationMs) {
        return target.demand().uncapped()
                ? Quote.mostInput(target)
                        + Math.max(answerBytes, target.demand().mostOutput(durationMs * MOST_TOKENS_A_MS))
                : Long.MAX_VALUE;
    }
}
