package dev.sluice.provider.routing;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Tenant;
import dev.sluice.provider.transport.Footprint;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.GovernorPermit;
import dev.sluice.quota.PackRoom;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Probe;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A permit from this replica's own {@link Router}. */
final class LocalPermit implements QuotaPermit {
    private final Router router;
    private final Ticket ticket;
    private final Pool pool;
    private final Member member;
    private final GovernorPermit permit;
    private @Nullable VectorWidth width;
    private QuotaShares.@Nullable Charge charge;
    private @Nullable Footprint footprint;
    private boolean movesOn;

    LocalPermit(Router router, Ticket ticket, Pool pool, Member member) {
        this.router = router;
        this.ticket = ticket;
        this.pool = pool;
        this.member = member;
        this.permit = member.governor.take(
                member.nameFor(ticket.model()),
                ticket.target().demand(),
                ticket.key(),
                ticket.live(),
                router.loop.now());
        this.footprint = ticket.live() ? Footprint.ALONE : member.provider.footprint();
        router.room.enter(footprint);
        if (ticket.turn() == Ticket.Turn.STEP) {
            permit.markLaterStep();
        }
    }

    void chargeTo(QuotaShares shares) {
        charge = shares.charge(ticket.tenant(), ticket.model(), permit);
    }

    @Override
    public Provider provider() {
        return member.provider;
    }

    @Override
    public @Nullable RateRecord rateRecord() {
        return Router.rateRecordOf(member.provider, permit.reservedTokens(), router.loop.now());
    }

    @Override
    public @Nullable PackRoom packRoom() {
        return member.provider.settings().pack() ? permit.packRoom() : null;
    }

    @Override
    public void sent() {
        permit.sent(router.loop.now());
    }

    @Override
    public void headers(List<Meter> meters) {
        permit.headers(meters, router.loop.now());
        router.changed();
    }

    @Override
    public boolean comparesWidths() {
        return pool.hasSeveral();
    }

    @Override
    public int usualWidth(VectorWidth seen) {
        width = seen;
        return knownWidths().getOrDefault(seen.options(), seen.numbers());
    }

    Map<Integer, Integer> knownWidths() {
        return router.widths.of(ticket.model());
    }

    @Override
    public Uni<Void> recordOrigin(Endpoint endpoint, Tenant tenant, byte[] answer) {
        return router.origins.record(endpoint, member.provider, tenant, answer);
    }

    @Override
    public Blame settle(Observation observation) {
        leaveRoom();
        if (charge != null) {
            charge.settle(observation);
        }
        Blame blame = permit.settle(observation, router.loop.now());
        if (pool.hasSeveral() && ticket.key() != Probe.MINIMAL_KEY) {
            blame = settleInPool(observation, blame);
        }
        router.changed();
        return blame;
    }

    private Blame settleInPool(Observation observation, Blame blame) {
        if (observation.kind() == Observation.Kind.ANSWERED && ticket.target().embeds()) {
            router.widths.learn(ticket.model(), member.provider, width);
        }
        router.candidates.ended(ticket.model(), member, observation.kind());
        Failover.Ruling ruling = router.failover.rule(ticket, pool, member, observation.kind(), blame);
        if (ruling.testMember()) {
            permit.suspectProvider(observation, router.loop.now());
        }
        movesOn = ruling.movesOn();
        return ruling.blame();
    }

    private void leaveRoom() {
        if (footprint != null) {
            router.room.leave(footprint);
            footprint = null;
        }
    }

    @Override
    public boolean movesOn() {
        return movesOn;
    }

    @Override
    public void refund() {
        leaveRoom();
        if (charge != null) {
            charge.refund();
        }
        permit.refund();
        router.changed();
    }
}
