package dev.sluice.provider;

import dev.sluice.cluster.Bus;
import dev.sluice.provider.LoanMessages.Phase;
import dev.sluice.provider.LoanMessages.Reply;
import dev.sluice.provider.LoanMessages.Status;
import dev.sluice.quota.Observation;
import dev.sluice.store.Spends.Spend;
import dev.sluice.task.Alarm;
import dev.sluice.task.Scheduler;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The dispatcher's side of {@link LiveQuota}: it stands in line for other replicas' live calls. */
final class Lender {
    /** A borrower that has been silent for this long is taken for dead. */
    private static final long SILENCE_MS = 8 * LiveQuota.REMIND_MS;

    private static final class Loan {
        final QuotaLine line;
        long heardAt;
        Cancellable release = () -> {};

        @Nullable
        Pass pass;

        Loan(QuotaLine line) {
            this.line = line;
        }
    }

    private final Scheduler engine;
    private final Bus bus;
    private final Supplier<@Nullable QuotaLine> localLine;
    private final Map<String, Loan> loans = new HashMap<>();
    private final Alarm audit;

    Lender(Scheduler engine, Bus bus, Supplier<@Nullable QuotaLine> localLine) {
        this.engine = engine;
        this.bus = bus;
        this.localLine = localLine;
        this.audit = new Alarm(engine, this::callInSilentLoans);
    }

    void hear(Status status) {
        if (status.phase() == Phase.OVER) {
            end(status.id(), status.ending());
            return;
        }
        QuotaLine line = localLine.get();
        if (line == null) {
            return;
        }
        Loan loan = loans.get(status.id());
        if (loan == null || !loan.line.equals(line)) {
            loan = open(status, line);
        } else if (status.phase() == Phase.WAITING && loan.pass != null) {
            grant(status.id(), loan.pass);
        }
        loan.heardAt = engine.now();
        audit.ringBy(engine.now() + SILENCE_MS);
    }

    private Loan open(Status status, QuotaLine line) {
        var loan = new Loan(line);
        loans.put(status.id(), loan);
        if (status.phase() == Phase.IN_FLIGHT) {
            // An earlier dispatcher granted it.
            loan.release = line.quotas().adopt(status.target().model())::run;
            return loan;
        }
        loan.release = line.acquire(status.target(), -1L - (status.id().hashCode() >>> 1), true)
                .subscribe()
                .with(
                        pass -> {
                            loan.pass = pass;
                            pass.sent();
                            grant(status.id(), pass);
                        },
                        failure -> {
                            loans.remove(status.id());
                            if (failure instanceof Postponed late && !Postponed.isHandover(late)) {
                                bus.post(Reply.TOPIC, new Reply(status.id(), 0, late.waiting()).toText());
                            }
                        });
        return loan;
    }

    private void grant(String id, Pass pass) {
        Spend spend = pass.spend();
        bus.post(Reply.TOPIC, new Reply(id, spend == null ? 0 : spend.amount(), null).toText());
    }

    private void end(String id, @Nullable Observation ending) {
        Loan loan = loans.remove(id);
        if (loan != null) {
            loan.release.cancel();
            if (loan.pass != null) {
                loan.pass.settle(ending == null ? Observation.of(Observation.Kind.ABANDONED) : ending);
            }
        }
    }

    private void callInSilentLoans() {
        for (Map.Entry<String, Loan> loan : List.copyOf(loans.entrySet())) {
            long expiresAt = loan.getValue().heardAt + SILENCE_MS;
            if (expiresAt <= engine.now()) {
                end(loan.getKey(), null);
            } else {
                audit.ringBy(expiresAt);
            }
        }
    }
}
