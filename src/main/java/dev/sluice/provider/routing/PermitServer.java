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
    /** A replica that has sent no status for this long is taken for dead. */
    private static final long SILENCE_MS = 8 * LivePermits.REMIND_MS;

    private static final class RemotePermit {
        final QuotaLine line;
        long heardAt;
        Cancellable release = () -> {};

        @Nullable
        LocalPermit permit;

        RemotePermit(QuotaLine line) {
            this.line = line;
        }
    }

    private final Scheduler loop;
    private final ReplicaBus bus;
    private final Supplier<@Nullable QuotaLine> localLine;
    private final Map<String, RemotePermit> remotePermits = new HashMap<>();
    private final Alarm expiry;

    PermitServer(Scheduler loop, ReplicaBus bus, Supplier<@Nullable QuotaLine> localLine) {
        this.loop = loop;
        this.bus = bus;
        this.localLine = localLine;
        this.expiry = new Alarm(loop, this::expireSilentPermits);
    }

    void receive(Status status) {
        if (status.phase() == Phase.OVER) {
            end(status.id(), status.ending(), status.width());
            return;
        }
        QuotaLine line = localLine.get();
        if (line == null) {
            return;
        }
        RemotePermit remote = remotePermits.get(status.id());
        if (remote == null || !remote.line.equals(line)) {
            remote = open(status, line);
        } else if (status.phase() == Phase.WAITING && remote.permit != null) {
            grant(status.id(), remote.permit);
        }
        remote.heardAt = loop.now();
        expiry.ringBy(loop.now() + SILENCE_MS);
    }

    private RemotePermit open(Status status, QuotaLine line) {
        var remote = new RemotePermit(line);
        remotePermits.put(status.id(), remote);
        if (status.phase() == Phase.IN_FLIGHT) {
            // An earlier dispatcher granted it.
            remote.release = line.router().adopt(status.target().model(), status.provider())::run;
            return remote;
        }
        long key = -1L - (status.id().hashCode() >>> 1);
        remote.release = line.acquire(
                        new Ticket(status.target(), key, status.tenant(), Ticket.Turn.LIVE, status.failedAt()))
                .subscribe()
                .with(
                        permit -> {
                            remote.permit = permit;
                            permit.sent();
                            grant(status.id(), permit);
                        },
                        failure -> {
                            remotePermits.remove(status.id());
                            if (failure instanceof Postponed late && !Postponed.isHandover(late)) {
                                bus.post(
                                        Reply.TOPIC,
                                        new Reply(status.id(), 0, late.waiting(), null, Map.of()).toText());
                            }
                        });
        return remote;
    }

    private void grant(String id, LocalPermit permit) {
        RateRecord reserved = permit.rateRecord();
        long tokens = reserved == null ? 0 : reserved.amount();
        bus.post(Reply.TOPIC, new Reply(id, tokens, null, permit.provider().name(), permit.knownWidths()).toText());
    }

    private void end(String id, @Nullable Observation ending, @Nullable VectorWidth width) {
        RemotePermit remote = remotePermits.remove(id);
        if (remote != null) {
            remote.release.cancel();
            if (remote.permit != null) {
                if (width != null) {
                    remote.permit.usualWidth(width);
                }
                remote.permit.settle(ending == null ? Observation.of(Observation.Kind.ABANDONED) : ending);
            }
        }
    }

    private void expireSilentPermits() {
        for (Map.Entry<String, RemotePermit> remote : List.copyOf(remotePermits.entrySet())) {
            long expiresAt = remote.getValue().heardAt + SILENCE_MS;
            if (expiresAt <= loop.now()) {
                end(remote.getKey(), null, null);
            } else {
                expiry.ringBy(expiresAt);
            }
        }
    }
}
