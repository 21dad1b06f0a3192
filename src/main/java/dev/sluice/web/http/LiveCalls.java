package dev.sluice.web.http;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.LivePermits;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.LiveFailover;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Request;
import dev.sluice.request.StandaloneRequest;
import dev.sluice.request.budget.BudgetHold;
import dev.sluice.request.budget.LiveBudgets;
import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Requests to providers that a caller waits for. They go ahead of the backlog, through the same quota and ledger. */
@Singleton
public final class LiveCalls {
    /** The caller's own time-out is the one that counts, since hanging up aborts the request. */
    public static final Duration TIMEOUT = Duration.ofHours(1);

    private static final long RETRY_AFTER_UNKNOWN_MS = 10_000;

    public record Call(Endpoint endpoint, RequestEstimate estimate, byte[] body) {
        public static Call of(Endpoint endpoint, byte[] body) {
            return new Call(endpoint, WireFormat.of(endpoint).estimate(endpoint, body), body);
        }
    }

    private final Store store;
    private final Scheduler loop;
    private final MemoryBudget memory;
    private final Providers providers;
    private final LivePermits permits;
    private final LiveBudgets budgets;

    /** One more than the calls under way, until {@link #drain}. */
    private final AtomicInteger open = new AtomicInteger(1);

    private final CompletableFuture<Void> drained = new CompletableFuture<>();
    private volatile boolean stopping;

    public LiveCalls(Store store, Scheduler loop, MemoryBudget memory, Providers providers, LivePermits permits) {
        this.providers = providers;
        this.store = store;
        this.loop = loop;
        this.memory = memory;
        this.permits = permits;
        this.budgets = new LiveBudgets(store, loop, providers);
    }

    /** Takes no more calls. The result is done when those under way are. */
    public CompletableFuture<Void> drain() {
        stopping = true;
        leave();
        return drained;
    }

    /** The call is under way, and its answer counted in memory, until {@code use} is done with it. */
    public <T> Uni<T> send(
            Call call,
            Exchange.@Nullable Streamer streamer,
            RoutingContext caller,
            BiFunction<Outcome, MemoryBudget.Claim, Uni<T>> use) {
        store.controls()
                .tenants()
                .require(Caller.of(caller).tenant())
                .requireModel(call.estimate().model());
        var failover =
                new LiveFailover(call.estimate(), providers.pool(call.estimate().model()));
        return send(call, streamer, caller.response(), enter(caller), failover, use)
                .eventually(this::leave);
    }

    /** The same for a call that only this provider can answer, and that draws on no quota. */
    public <T> Uni<T> sendTo(
            Provider provider,
            Call call,
            Exchange.Streamer streamer,
            RoutingContext caller,
            BiFunction<Outcome, MemoryBudget.Claim, Uni<T>> use) {
        return sendOnce(
                        Uni.createFrom().item(QuotaPermit.unmetered(provider)),
                        BudgetHold.EXEMPT,
                        call,
                        streamer,
                        enter(caller),
                        use)
                .eventually(this::leave);
    }

    private Request.Sender enter(RoutingContext caller) {
        open.incrementAndGet();
        // Asked only now, so that a call whose body was slow is not sent after the drain has ended.
        if (stopping) {
            leave();
            throw new ApiError(503, "Sluice is shutting down.");
        }
        return Request.Sender.withKey(Access.keyName(caller), Traceparent.of(caller));
    }

    private <T> Uni<T> send(
            Call call,
            Exchange.@Nullable Streamer streamer,
            HttpServerResponse response,
            Request.Sender sender,
            LiveFailover failover,
            BiFunction<Outcome, MemoryBudget.Claim, Uni<T>> use) {
        Uni<QuotaPermit> permit =
                Uni.createFrom().deferred(() -> permits.acquire(call.estimate(), sender.tenant(), failover.failedAt()));
        return budgets.within(
                        sender.tenant(),
                        call.estimate(),
                        hold -> sendOnce(permit, hold, call, streamer, sender, (outcome, answerMemory) -> {
                            hold.askAgainIfCapWasRefused(outcome);
                            return !response.headWritten() && failover.movesOnAfter(outcome)
                                    ? send(call, streamer, response, sender, failover, use)
                                    : use.apply(outcome, answerMemory);
                        }))
                .onFailure(Postponed.class)
                .transform(late -> tooLate(late.waiting().shownTo(sender.tenant()), response));
    }

    private <T> Uni<T> sendOnce(
            Uni<QuotaPermit> permit,
            BudgetHold hold,
            Call call,
            Exchange.@Nullable Streamer streamer,
            Request.Sender sender,
            BiFunction<Outcome, MemoryBudget.Claim, Uni<T>> use) {
        var request = new StandaloneRequest(
                store,
                loop,
                memory,
                Request.standalone(call.endpoint(), call.estimate(), TIMEOUT, sender),
                call.body(),
                streamer);
        request.within(hold);
        MemoryBudget.Claim answerMemory = request.keepAnswer();
        return request.send(permit)
                .chain(outcome -> use.apply(outcome, answerMemory))
                .eventually(answerMemory::release);
    }

    /** The status with which Sluice itself reports a provider's failure. */
    public static int statusFor(ProviderFailure failure) {
        return switch (failure.code()) {
            case "rate_limited" -> 429;
            case "timeout" -> 504;
            case "rejected", "too_large" -> 400;
            default -> 502;
        };
    }

    private void leave() {
        if (open.decrementAndGet() == 0) {
            drained.complete(null);
        }
    }

    private ApiError tooLate(Waiting waiting, HttpServerResponse response) {
        if (waiting.reason() == Waiting.Reason.HANDOVER) {
            return new ApiError(503, "The call was not sent: " + waiting.detail() + ".");
        }
        long waitMs = waiting.until() == Waiting.INDEFINITELY ? RETRY_AFTER_UNKNOWN_MS : waiting.until() - loop.now();
        response.putHeader(HttpHeaders.RETRY_AFTER, String.valueOf(Math.max(1, (waitMs + 999) / 1000)));
        return new ApiError(429, "The call would wait more than a minute: " + waiting.detail() + ".");
    }
}
