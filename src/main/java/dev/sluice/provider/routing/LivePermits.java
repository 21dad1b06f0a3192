package dev.sluice.provider.routing;

import dev.sluice.cluster.ReplicaBus;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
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
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Permits for live calls, on any replica. A replica that does not dispatch asks the {@link PermitServer} of the one
 * that does. It repeats the status of each permit, so lost messages and a new dispatcher need no other handling.
 */
public final class LivePermits {
    static final long REMIND_MS = 1000;

    private final Providers providers;
    private final Origins origins;
    private final Scheduler loop;
    private final ReplicaBus bus;
    private final Supplier<@Nullable QuotaLine> localLine;
    private final String idPrefix;
    private final Map<String, RemotePermit> remotePermits = new HashMap<>();
    private final Alarm reminder;
    private long calls;

    /** {@code localLine} gives null where another replica dispatches. */
    public LivePermits(
            Providers providers,
            Origins origins,
            Scheduler loop,
            ReplicaBus bus,
            long replica,
            Supplier<@Nullable QuotaLine> localLine) {
        this.providers = providers;
        this.origins = origins;
        this.loop = loop;
        this.bus = bus;
        this.localLine = localLine;
        this.idPrefix = replica + "-";
        this.reminder = new Alarm(loop, this::remind);
        var server = new PermitServer(loop, bus, localLine);
        bus.on(PermitMessages.Status.TOPIC, text -> server.receive(PermitMessages.Status.parse(text)));
        bus.on(PermitMessages.Reply.TOPIC, text -> receive(PermitMessages.Reply.parse(text)));
    }

    /** Fails with {@link Postponed} if the wait would be too long. It keeps away from the providers in {@code failedAt}.
     * Subscribe on the event loop. */
    public Uni<QuotaPermit> acquire(RequestEstimate target, Tenant tenant, Set<String> failedAt) {
        QuotaLine line = localLine.get();
        long call = ++calls;
        Uni<QuotaPermit> remote = Uni.createFrom()
                .emitter(caller -> request(new RemotePermit(idPrefix + call, target, tenant, failedAt, caller)));
        // Tasks have positive numbers.
        return line == null
                ? remote
                : line.acquire(new Ticket(target, -call, tenant, Ticket.Turn.LIVE, failedAt))
                        .<QuotaPermit>map(permit -> permit)
                        .onFailure(failure -> bus.reachesOthers() && Postponed.isHandover(failure))
                        .recoverWithUni(remote);
    }

    private void request(RemotePermit permit) {
        remotePermits.put(permit.id, permit);
        permit.caller.onTermination(() -> {
            if (permit.grant == null) {
                permit.refund();
            }
        });
        permit.sendStatus(null);
        reminder.ringBy(loop.now() + REMIND_MS);
    }

    private void receive(PermitMessages.Reply reply) {
        RemotePermit permit = remotePermits.get(reply.id());
        if (permit == null || permit.grant != null) {
            return;
        }
        if (reply.refusal() == null) {
            permit.grant = reply;
            permit.caller.complete(permit);
        } else {
            permit.caller.fail(new Postponed(reply.refusal()));
        }
    }

    private void remind() {
        for (RemotePermit permit : List.copyOf(remotePermits.values())) {
            if (permit.grant == null && loop.now() - permit.askedAt > QuotaLine.LIVE_PATIENCE_MS) {
                permit.caller.fail(new Postponed(
                        new Waiting(Waiting.Reason.HANDOVER, Waiting.INDEFINITELY, "no replica is dispatching")));
            } else {
                permit.sendStatus(null);
                reminder.ringBy(loop.now() + REMIND_MS);
            }
        }
    }

    private final class RemotePermit implements QuotaPermit {
        final String id;
        final RequestEstimate target;
        final Tenant tenant;
        final UniEmitter<? super QuotaPermit> caller;
        final long askedAt = loop.now();
        final Set<String> failedAt;

        PermitMessages.@Nullable Reply grant;

        @Nullable
        VectorWidth width;

        RemotePermit(
                String id,
                RequestEstimate target,
                Tenant tenant,
                Set<String> failedAt,
                UniEmitter<? super QuotaPermit> caller) {
            this.failedAt = failedAt;
            this.id = id;
            this.target = target;
            this.tenant = tenant;
            this.caller = caller;
        }

        void sendStatus(@Nullable Observation ending) {
            PermitMessages.Phase phase = !remotePermits.containsKey(id)
                    ? PermitMessages.Phase.OVER
                    : grant != null ? PermitMessages.Phase.IN_FLIGHT : PermitMessages.Phase.WAITING;
            var status = new PermitMessages.Status(
                    id, phase, target, tenant, ending, failedAt, grant == null ? null : grant.provider(), width);
            bus.post(PermitMessages.Status.TOPIC, status.toText());
        }

        @Override
        public Provider provider() {
            return pool().namedOrFirst(Objects.requireNonNull(grant).provider());
        }

        private Pool pool() {
            return providers.requirePool(target.model(), "model");
        }

        @Override
        public boolean comparesWidths() {
            return pool().hasSeveral();
        }

        @Override
        public int usualWidth(VectorWidth seen) {
            width = seen;
            return Objects.requireNonNull(grant).widths().getOrDefault(seen.options(), seen.numbers());
        }

        @Override
        public Uni<Void> recordOrigin(Endpoint endpoint, Tenant tenant, byte[] answer) {
            return origins.record(endpoint, provider(), tenant, answer);
        }

        @Override
        public @Nullable RateRecord rateRecord() {
            return Router.rateRecordOf(provider(), Objects.requireNonNull(grant).tokens(), loop.now());
        }

        @Override
        public Blame settle(Observation observation) {
            remotePermits.remove(id);
            sendStatus(observation);
            return Blame.TASK;
        }

        @Override
        public void refund() {
            remotePermits.remove(id);
            sendStatus(null);
        }
    }
}
