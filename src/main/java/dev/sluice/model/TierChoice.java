package dev.sluice.model;

import dev.sluice.support.ApiError;
import org.jspecify.annotations.Nullable;

/**
 * The tier that a caller asked for.
 *
 * @param standardAfter from when what is still unanswered goes at the ordinary price, or 0 for never
 */
public record TierChoice(Tier tier, long standardAfter) {
    public static final TierChoice STANDARD = new TierChoice(Tier.STANDARD, 0);

    /** Refuses a time that could have no effect. */
    public static TierChoice of(Tier tier, long standardAfter) {
        if (tier == Tier.STANDARD && standardAfter > 0) {
            throw ApiError.badField("standardAfter", "needs the tier flex or batch");
        }
        return tier == Tier.STANDARD ? STANDARD : new TierChoice(tier, standardAfter);
    }

    /** With what a caller has given in its place. A tier that is given brings its own time, or none. */
    public TierChoice changed(@Nullable Tier other, long otherTime) {
        return other != null ? of(other, otherTime) : otherTime > 0 ? of(tier, otherTime) : this;
    }

    /** The request as it is sent now. With no choice made, it keeps the tier that its body asks for. */
    public RequestEstimate applyTo(RequestEstimate request, long now) {
        return tier == Tier.STANDARD ? request : request.on(at(now));
    }

    /** The tier of a request that is sent now. */
    public Tier at(long now) {
        return standardAfter > 0 && standardAfter <= now ? Tier.STANDARD : tier;
    }
}
