package dev.sluice.provider;

import dev.sluice.cluster.Bus;
import dev.sluice.quota.Blame;
import dev.sluice.quota.Observation;
import dev.sluice.store.Spends.Spend;
import dev.sluice.task.Alarm;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Target;
import dev.sluice.task.Waiting;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes for live calls, on any replica. One that does not dispatch borrows them from the {@link Lender} of the one
 * that does. It repeats how each loan stands, so lost messages and a new dispatcher need no other handling.
 */
public final class LiveQuota {
    static final long REMIND_MS = 1000;

    private final Providers providers;
    private final Scheduler engine;
    private final Bus bus;
    private final Supplier<@Nullable QuotaLine> localLine;
    private final String borrower;
    private final Map<String, Loan> loans = new HashMap<>();
    private final Alarm reminder;
    private long calls;

    /** {@code localLine} gives null where another replica dispatches. */
    public LiveQuota(
            Providers providers, Scheduler engine, Bus bus, long replica, Supplier<@Nullable QuotaLine> localLine) {
        this.providers = providers;
        this.engine = engine;
        this.bus = bus;
        this.localLine = localLine;
        this.borrower = replica + "-";
        this.reminder = new Alarm(engine, this::remind);
        var lender = new Lender(engine, bus, localLine);
        bus.on(LoanMessages.Status.TOPIC, text -> lender.hear(LoanMessages.Status.parse(text)));
        bus.on(LoanMessages.Reply.TOPIC, text -> hear(LoanMessages.Reply.parse(text)));
    }

    /** Fails with {@link Postponed} if the wait would be too long. Subscribe on the engine's thread. */
    public Uni<Pass> acquire(Target target) {
        QuotaLine line = localLine.get();
        long call = ++calls;
        Uni<Pass> borrowed = Uni.createFrom().emitter(caller -> borrow(new Loan(borrower + call, target, caller)));
        // Tasks have positive numbers.
        return line == null
                ? borrowed
                : line.acquire(target, -call, true)
                        .onFailure(failure -> bus.reachesOthers() && Postponed.isHandover(failure))
                        .recoverWithUni(borrowed);
    }

    private void borrow(Loan loan) {
        loans.put(loan.id, loan);
        loan.caller.onTermination(() -> {
            if (!loan.granted) {
                loan.refund();
            }
        });
        loan.tell(null);
        reminder.ringBy(engine.now() + REMIND_MS);
    }

    private void hear(LoanMessages.Reply reply) {
        Loan loan = loans.get(reply.id());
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
        for (Loan loan : List.copyOf(loans.values())) {
            if (!loan.granted && engine.now() - loan.askedAt > QuotaLine.LIVE_PATIENCE_MS) {
                loan.caller.fail(new Postponed(
                        new Waiting(Waiting.Reason.HANDOVER, Waiting.INDEFINITELY, "no replica is dispatching")));
            } else {
                loan.tell(null);
                reminder.ringBy(engine.now() + REMIND_MS);
            }
        }
    }

    private final class Loan implements Pass {
        final String id;
        final Target target;
        final UniEmitter<? super Pass> caller;
        final long askedAt = engine.now();
        boolean granted;
        long tokens;

        Loan(String id, Target target, UniEmitter<? super Pass> caller) {
            this.id = id;
            this.target = target;
            this.caller = caller;
        }

        void tell(@Nullable Observation ending) {
            LoanMessages.Phase phase = !loans.containsKey(id)
                    ? LoanMessages.Phase.OVER
                    : granted ? LoanMessages.Phase.IN_FLIGHT : LoanMessages.Phase.WAITING;
            bus.post(LoanMessages.Status.TOPIC, new LoanMessages.Status(id, phase, target, ending).toText());
        }

        @Override
        public Provider provider() {
            return providers.require(target.model(), "model");
        }

        @Override
        public @Nullable Spend spend() {
            return Quotas.spendOf(provider(), tokens, engine.now());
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
