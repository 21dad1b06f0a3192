package dev.sluice.dispatch.packing;

import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.routing.SharedPermit;

/** What a task of a {@link Gathering} holds instead of a permit. Nothing is ever sent on it. */
public final class Place extends SharedPermit {
    private final Gathering gathering;
    private boolean accountedFor;

    Place(Gathering gathering, QuotaPermit permit) {
        super(permit);
        this.gathering = gathering;
    }

    boolean isFor(PackLine line) {
        return gathering.line.equals(line);
    }

    void bring(PackMember member) {
        gathering.add(member);
        refund();
    }

    /** The others need wait for this task no longer. */
    @Override
    public void refund() {
        if (!accountedFor) {
            accountedFor = true;
            gathering.accountFor();
        }
    }
}
