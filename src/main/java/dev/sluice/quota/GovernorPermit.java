package dev.sluice.quota;

import dev.sluice.model.Usage;
import dev.sluice.quota.ceilings.ProviderCeilings;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.TokenCount;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.quota.health.Blame;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Permission to send one request. It ends with exactly one of {@link #refund} and {@link #settle}. */
public final class GovernorPermit {
    /** What this process reserved for its own request. A permit adopted from another replica has none. */
    record LocalRequest(
            TrackedRequest request,
            ProviderCeilings.Reservation reservation,
            @Nullable TokenCount bindingLimit) {}

    private final Governor governor;
    private final ModelQuota quota;
    private final @Nullable LocalRequest local;
    private boolean sent;
    private boolean ended;

    GovernorPermit(Governor governor, ModelQuota quota, @Nullable LocalRequest local) {
        this.governor = governor;
        this.quota = quota;
        this.local = local;
    }

    /** What the request counts against a configured token ceiling, for {@link Governor#recall}. */
    public long reservedTokens() {
        return local == null ? 0 : quota.habits.upperBound(local.request.demand);
    }

    /** What the request counts against the limit on tokens that set the pace when it was taken. Empty if none did. */
    public OptionalDouble bindingTokens(@Nullable Usage usage) {
        return local == null || local.bindingLimit == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(local.bindingLimit.of(local.request.demand, usage));
    }

    /** Null for a probe, which goes alone. */
    public @Nullable PackRoom packRoom() {
        return local == null || local.request.probe
                ? null
                : new PackRoom(governor.clock, quota, local.request, local.reservation);
    }

    /** The request's task was already running. */
    public void markLaterStep() {
        if (local != null) {
            local.request.laterStep = true;
        }
    }

    /** The request is leaving now. */
    public void sent(long now) {
        if (local != null && !sent && !ended) {
            local.request.sentAt = governor.clock.read(now);
            local.reservation.sent(local.request.sentAt);
            sent = true;
        }
    }

    /** The headers of a streamed answer, ahead of its end. */
    public void headers(List<Meter> meters, long now) {
        if (local != null) {
            quota.read(meters, local.request, governor.clock.read(now));
        }
    }

    /** The request was never sent. */
    public void refund() {
        if (end() && local != null) {
            local.reservation.refund(governor.clock.latest());
            quota.refund(local.request, governor.clock.latest());
        }
    }

    /** Learns from the request's end. The result means nothing for a request that was answered or abandoned. */
    public Blame settle(Observation observation, long now) {
        sent(now);
        if (!end() || local == null) {
            return Blame.NOBODY;
        }
        long time = governor.clock.read(now);
        Usage usage = observation.usage();
        if (usage != null && usage.total() > 0) {
            local.reservation.correctTokens(ProviderCeilings.tokensOf(local.request.demand, usage), time);
        }
        return governor.settle(quota, local.request, observation, time);
    }

    /** After a failure has been settled: another provider could take over, if this one proved to be at fault. */
    public void suspectProvider(Observation observation, long now) {
        if (local != null) {
            quota.health.suspectProvider(observation, local.request, quota.inFlight(), governor.clock.read(now));
        }
    }

    private boolean end() {
        if (ended) {
            return false;
        }
        ended = true;
        governor.leave(quota, local != null && local.request.live);
        return true;
    }
}
