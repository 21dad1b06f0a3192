package dev.sluice.quota;

import dev.sluice.model.Usage;
import dev.sluice.quota.ceilings.ProviderCeilings;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Send;
import dev.sluice.quota.health.Blame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Leave to send one request. It ends with exactly one of {@link #refund} and {@link #settle}. */
public final class GovernorPermit {
    /** The request of a permit that this process granted, as opposed to one that it adopted. */
    record Grant(Send send, ProviderCeilings.Claim claim, long tokens) {}

    private final Governor governor;
    private final ModelQuota quota;
    private final @Nullable Grant grant;
    private boolean sent;
    private boolean ended;

    GovernorPermit(Governor governor, ModelQuota quota, @Nullable Grant grant) {
        this.governor = governor;
        this.quota = quota;
        this.grant = grant;
    }

    /** What the request counts against a configured token ceiling, for {@link Governor#recall}. */
    public long reservedTokens() {
        return grant == null ? 0 : grant.tokens;
    }

    /** The request is leaving now. */
    public void sent(long now) {
        if (grant != null && !sent && !ended) {
            grant.send.at = governor.clock.read(now);
            grant.claim.sent(grant.send.at);
            sent = true;
        }
    }

    /** The headers of a streamed answer, ahead of its end. */
    public void headers(List<Meter> meters, long now) {
        if (grant != null) {
            quota.read(meters, grant.send, governor.clock.read(now));
        }
    }

    /** The request was never sent. */
    public void refund() {
        if (end() && grant != null) {
            grant.claim.refund(governor.clock.latest());
            quota.refund(grant.send, governor.clock.latest());
        }
    }

    /** Learns from the request's end. The result means nothing for a request that was answered or abandoned. */
    public Blame settle(Observation observation, long now) {
        sent(now);
        if (!end() || grant == null) {
            return Blame.NOBODY;
        }
        long time = governor.clock.read(now);
        Usage usage = observation.usage();
        if (usage != null && usage.total() > 0) {
            // Providers count the usage, the prompt's characters or the output cap. The ceiling holds by each count.
            var demand = grant.send.demand;
            grant.claim.correctTokens(
                    Math.max(usage.total(), Math.max(demand.promptTokens(), demand.outputCap())), time);
        }
        return governor.settle(quota, grant.send, observation, time);
    }

    private boolean end() {
        if (ended) {
            return false;
        }
        ended = true;
        governor.leave(quota, grant != null && grant.send.live);
        return true;
    }
}
