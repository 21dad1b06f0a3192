package dev.sluice.request;

import dev.sluice.model.Endpoint;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.health.Blame;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.store.write.Tx;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One relayed request: its pass, its ledger row, and the exchange. It is never retried; that is its caller's part. */
public final class LiveCall {
    /** A caller's own time-out is the one that counts, since hanging up aborts the request. */
    private long timeoutMs = Duration.ofHours(1).toMillis();

    private static final Store.Batch<LiveCall, Ledger.Entry> OPEN = (tx, calls) -> {
        List<RateRecord> rateRecords = new ArrayList<>();
        List<Ledger.Entry> entries =
                calls.stream().map(call -> call.open(tx, rateRecords)).toList();
        RateRecords.record(tx, rateRecords);
        return entries;
    };
    private static final Store.Batch<Ledger.Settlement, Ledger.Settlement> CLOSE = (tx, settlements) -> {
        settlements.forEach(tx.ledger()::close);
        return settlements;
    };

    /** {@code keyName} is that of the caller's key. */
    public record Request(
            Endpoint endpoint,
            String model,
            byte[] body,
            String keyName,
            @Nullable String traceparent) {}

    private final Store store;
    private final Scheduler loop;
    private final Request request;
    private final Exchange.@Nullable Streamer streamer;
    private final MemoryBudget.Claim answerMemory;
    private boolean answerKept;
    private String providerName = "";
    private @Nullable RateRecord spend;
    private Cancellable inLine = () -> {};
    private @Nullable Exchange exchange;
    private boolean hungUp;

    public LiveCall(Store store, Request request, Exchange.@Nullable Streamer streamer) {
        this.store = store;
        this.loop = store.loop();
        this.request = request;
        this.streamer = streamer;
        this.answerMemory = store.memory().claim(Use.RELAYED);
    }

    /** Leaves the answer counted after the call has ended, until the returned claim is released. */
    public MemoryBudget.Claim keepAnswer() {
        answerKept = true;
        return answerMemory;
    }

    /** Cancelling the result leaves the line or closes the provider's connection, and the ledger still learns of it. */
    public Uni<Outcome> send(Uni<QuotaPermit> pass) {
        return Uni.createFrom()
                .<Outcome>emitter(caller -> loop.execute(() ->
                        inLine = pass.subscribe().with(granted -> record(granted, caller), caller::fail)))
                .onCancellation()
                .invoke(() -> loop.execute(this::hangUp));
    }

    LiveCall within(long limitMs) {
        timeoutMs = limitMs;
        return this;
    }

    /** A pass for a request that draws on no quota. */
    public static QuotaPermit free(Provider provider) {
        return new QuotaPermit() {
            @Override
            public Provider provider() {
                return provider;
            }

            @Override
            public @Nullable RateRecord spend() {
                return null;
            }

            @Override
            public Blame settle(Observation observation) {
                return Blame.TASK;
            }

            @Override
            public void refund() {}
        };
    }

    private void record(QuotaPermit pass, UniEmitter<? super Outcome> caller) {
        providerName = pass.provider().name();
        spend = pass.spend();
        store.write(OPEN, this)
                .onFailure()
                .invoke(pass::refund)
                .chain(entry -> {
                    var opened = new Exchange(pass, entry, loop, answerMemory)
                            .streamingTo(streamer)
                            .onBehalfOf(null, request.traceparent());
                    exchange = opened;
                    if (hungUp) {
                        opened.abort(Exchange.NOT_SENT);
                    }
                    return opened.send(request.endpoint(), request.body(), timeoutMs);
                })
                .subscribe()
                .with(
                        outcome -> {
                            store.writeUntilCommitted(CLOSE, outcome.settlement())
                                    .subscribe()
                                    .with(closed -> {});
                            caller.complete(outcome);
                            if (!answerKept || hungUp) {
                                answerMemory.release();
                            }
                        },
                        caller::fail);
    }

    private Ledger.Entry open(Tx tx, List<RateRecord> rateRecords) {
        String step = request.endpoint().name().toLowerCase(Locale.ROOT);
        var entry = new Ledger.Entry(
                tx.nextSeq(), 1, step, providerName, request.model(), request.keyName(), "", "", tx.now(), 0);
        tx.ledger().open(entry);
        if (spend != null) {
            rateRecords.add(spend);
        }
        return entry;
    }

    private void hangUp() {
        hungUp = true;
        answerMemory.release();
        inLine.cancel();
        if (exchange != null) {
            exchange.abort(Ledger.Ending.CANCELLED);
        }
    }
}
