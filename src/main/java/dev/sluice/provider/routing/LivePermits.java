package dev.sluice.provider.routing;

import dev.sluice.cluster.ReplicaBus;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Waiting;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.health.Blame;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes for live calls, on any replica. One that does not dispatch borrows them from the {@link PermitServer} of the one
 * that does. It repeats how each loan stands, so lost messages and a new dispatcher need no other handling.
 */
public final class LivePermits {
    static final long REMIND_MS = 1000;

    private final Providers providers;
    private final Scheduler loop;
    private final ReplicaBus bus;
    private final Supplier<@Nullable QuotaLine> localLine;
    private final String borrower;
    private final Map<String, RemotePermit> loans = new HashMap<>();
    private final Alarm reminder;
    private long calls;

    /** {@code localLine} gives null where another replica dispatches. */
    public LivePermits(
            Providers providers,
            Scheduler loop,
            ReplicaBus bus,
            long replica,
            Supplier<@Nullable QuotaLine> localLine) {
        this.providers = providers;
        this.loop = loop;
        this.bus = bus;
        this.localLine = localLine;
        this.borrower = replica + "-";
        this.reminder = new Alarm(loop, this::remind);
        var lender = new PermitServer(loop, bus, localLine);
        bus.on(PermitMessages.Status.TOPIC, text -> lender.hear(PermitMessages.Status.parse(text)));
        bus.on(PermitMessages.Reply.TOPIC, text -> hear(PermitMessages.Reply.parse(text)));
    }

    /** Fails with {@link Postponed} if the wait would be too long. Subscribe on the event loop. */
    public Uni<QuotaPermit> acquire(RequestEstimate target) {
        QuotaLine line = localLine.get();
        long call = ++calls;
        Uni<QuotaPermit> borrowed =
                Uni.createFrom().emitter(caller -> borrow(new RemotePermit(borrower + call, target, caller)));
        // Tasks have positive numbers.
        return line == null
                ? borrowed
                : line.acquire(target, -call, true)
                        .onFailure(failure -> bus.reachesOthers() && Postponed.isHandover(failure))
                        .recoverWithUni(borrowed);
    }

    private void borrow(RemotePermit loan) {
        loans.put(loan.id, loan);
        loan.caller.onTermination(() -> {
            if (!loan.granted) {
                loan.refund();
            }
        });
        loan.tell(null);
        reminder.ringBy(loop.now() + REMIND_MS);
    }

    private void hear(PermitMessages.Reply reply) {
        RemotePermit loan = loans.get(reply.id());
        if (loan == null || loan.granted) {
            return;
        }
        if (reply.refusal() == null) {
            loan.granted = true;
            loan.tokens = reply.tokens();
            loan.caller.complete(loan);
        } else {
            loan.caller.fail(new Postponed(reply.refusal()));
        }
    }

    private void remind() {
        for (RemotePermit loan : List.copyOf(loans.values())) {
            if (!loan.granted && loop.now() - loan.askedAt > QuotaLine.LIVE_PATIENCE_MS) {
                loan.caller.fail(new Postponed(
                        new Waiting(Waiting.Reason.HANDOVER, Waiting.INDEFINITELY, "no replica is dispatching")));
            } else {
                loan.tell(null);
                reminder.ringBy(loop.now() + REMIND_MS);
            }
        }
    }

    private final class RemotePermit implements QuotaPermit {
        final String id;
        final RequestEstimate target;
        final UniEmitter<? super QuotaPermit> caller;
        final long askedAt = loop.now();
        boolean granted;
        long tokens;

        RemotePermit(String id, RequestEstimate target, UniEmitter<? super QuotaPermit> caller) {
            this.id = id;
            this.target = target;
            this.caller = caller;
        }

        void tell(@Nullable Observation ending) {
            PermitMessages.Phase phase = !loans.containsKey(id)
                    ? PermitMessages.Phase.OVER
                    : granted ? PermitMessages.Phase.IN_FLIGHT : PermitMessages.Phase.WAITING;
            bus.post(PermitMessages.Status.TOPIC, new PermitMessages.Status(id, phase, target, ending).toText());
        }

        @Override
        public Provider provider() {
            return providers.require(target.model(), "model");
        }

        @Override
        public @Nullable RateRecord rateRecord() {
            return Router.rateRecordOf(provider(), tokens, loop.now());
        }

        @Override
        public Blame settle(Observation observation) {
            loans.remove(id);
            tell(observation);
            return Blame.TASK;
        }

        @Override
        public void refund() {
            loans.remove(id);
            tell(null);
        }
    }
}
