package dev.sluice.dispatch.lanes;

import dev.sluice.model.Tier;
import dev.sluice.store.tasks.Backlog;
import java.util.LinkedHashMap;
import java.util.Map;

/** The lanes that wait for one model on one tier, in the order of their turns within each queue. */
public final class ModelLanes {
    record Key(String model, Tier tier) {
        static Key of(Backlog.LaneKey lane) {
            return new Key(lane.model(), lane.tier());
        }
    }

    public final Map<String, LaneOrder> byQueue = new LinkedHashMap<>();

    /** The last round of starts in which none of these tasks could start. */
    public long stuckInRound = -1;
}
