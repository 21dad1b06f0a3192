package dev.sluice.quota;

import dev.sluice.model.TokenDemand;
import dev.sluice.quota.ceilings.ProviderCeilings;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.quota.packing.PackLimits;
import dev.sluice.quota.packing.PackSize;

/** Lets a request that has its permit take in further inputs before it leaves, as far as the quota has room for them. */
public final class PackRoom {
    private final SteadyClock clock;
    private final ModelQuota quota;
    private final TrackedRequest request;
    private final ProviderCeilings.Reservation ceilings;

    PackRoom(SteadyClock clock, ModelQuota quota, TrackedRequest request, ProviderCeilings.Reservation ceilings) {
        this.clock = clock;
        this.quota = quota;
        this.request = request;
        this.ceilings = ceilings;
    }

    /** Those of the provider and model that the request was routed to. */
    public PackLimits limits() {
        return quota.packLimits;
    }

    /** Whether the quota would allow the request now if it were of this size in all. */
    public boolean fits(PackSize size, long now) {
        TokenDemand demand = demandOf(size);
        return quota.announced.hasRoom(request, demand, size.inputs(), clock.read(now))
                && quota.hidden.hasRoom(request, demand)
                && ceilings.hasRoomFor(quota.habits.upperBound(demand));
    }

    /** Counts the request at this size from now on. */
    public void resize(PackSize size, long now) {
        TokenDemand demand = demandOf(size);
        if (!demand.equals(request.demand) || size.inputs() != request.inputs) {
            quota.announced.resize(request, demand, size.inputs());
            quota.hidden.resized(request);
            ceilings.correctTokens(quota.habits.upperBound(demand), clock.read(now));
        }
    }

    private static TokenDemand demandOf(PackSize size) {
        return new TokenDemand(Math.toIntExact(size.tokens()), 0);
    }
}
