package dev.sluice.provider.routing;

import dev.sluice.cluster.ReplicaBus;
import dev.sluice.provider.routing.PermitMessages.Phase;
import dev.sluice.provider.routing.PermitMessages.Reply;
import dev.sluice.provider.routing.PermitMessages.Status;
import dev.sluice.quota.facts.Observation;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The dispatcher's side of {@link LivePermits}: it stands in line for other replicas' live calls. */
final class PermitServer {
    /** A borrower that has been silent for this long is taken for dead. */
    private static final long SILENCE_MS = 8 * LivePermits.REMIND_MS;

    private static final class RemotePermit {
        final QuotaLine line;
        long heardAt;
        Cancellable release = () -> {};

        @Nullable
        QuotaPermit pass;

        RemotePermit(QuotaLine line) {
            this.line = line;
        }
    }

    private final Scheduler loop;
    private final ReplicaBus bus;
    private final Supplier<@Nullable QuotaLine> localLine;
    private final Map<String, RemotePermit> loans = new HashMap<>();
    private final Alarm audit;

    PermitServer(Scheduler loop, ReplicaBus bus, Supplier<@Nullable QuotaLine> localLine) {
        this.loop = loop;
        this.bus = bus;
        this.localLine = localLine;
        this.audit = new Alarm(loop, this::callInSilentLoans);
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
        RemotePermit loan = loans.get(status.id());
        if (loan == null || !loan.line.equals(line)) {
            loan = open(status, line);
        } else if (status.phase() == Phase.WAITING && loan.pass != null) {
            grant(status.id(), loan.pass);
        }
        loan.heardAt = loop.now();
        audit.ringBy(loop.now() + SILENCE_MS);
    }

    private RemotePermit open(Status status, QuotaLine line) {
        var loan = new RemotePermit(line);
        loans.put(status.id(), loan);
        if (status.phase() == Phase.IN_FLIGHT) {
            // An earlier dispatcher granted it.
            loan.release = line.router().adopt(status.target().model())::run;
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

    private void grant(String id, QuotaPermit pass) {
        RateRecord spend = pass.rateRecord();
        bus.post(Reply.TOPIC, new Reply(id, spend == null ? 0 : spend.amount(), null).toText());
    }

    private void end(String id, @Nullable Observation ending) {
        RemotePermit loan = loans.remove(id);
        if (loan != null) {
            loan.release.cancel();
            if (loan.pass != null) {
                loan.pass.settle(ending == null ? Observation.of(Observation.Kind.ABANDONED) : ending);
            }
        }
    }

    private void callInSilentLoans() {
        for (Map.Entry<String, RemotePermit> loan : List.copyOf(loans.entrySet())) {
            long expiresAt = loan.getValue().heardAt + SILENCE_MS;
            if (expiresAt <= loop.now()) {
                end(loan.getKey(), null);
            } else {
                audit.ringBy(expiresAt);
            }
        }
    }
}
