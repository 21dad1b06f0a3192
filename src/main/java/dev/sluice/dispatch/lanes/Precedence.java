package dev.sluice.dispatch.lanes;

import dev.sluice.model.Tenants;
import dev.sluice.provider.routing.QuotaShares;
import dev.sluice.quota.TenantTurns;
import java.util.HashMap;
import java.util.Map;

/**
 * Which of two lanes goes first. Priority and groups order only one tenant's lanes. Two tenants go by their shares of
 * what their lanes have in common: a model's quota while it is short, or else a queue's starts, or else all starts.
 */
public final class Precedence {
    private final QuotaShares quota;
    private final Map<String, TenantTurns> byQueue = new HashMap<>();
    private final TenantTurns inAll;

    public Precedence(QuotaShares quota) {
        this.quota = quota;
        this.inAll = quota.newTurns();
    }

    /** Of two lanes of one model. */
    public boolean withinModel(Lane lane, Lane rival) {
        if (lane.tenant.equals(rival.tenant)) {
            return Lane.TURNS.compare(lane, rival) < 0;
        }
        TenantTurns atQuota = quota.ifContested(lane.key.model());
        return atQuota == null ? acrossModels(lane, rival) : isAhead(lane, rival, atQuota);
    }

    public boolean acrossModels(Lane lane, Lane rival) {
        if (lane.tenant.equals(rival.tenant)) {
            return Lane.ACROSS_MODELS.compare(lane, rival) < 0;
        }
        TenantTurns turns = lane.key.queue().equals(rival.key.queue()) ? turnsIn(lane.key.queue()) : inAll;
        return isAhead(lane, rival, turns);
    }

    /** What orders the tenants of one model in one queue at present. */
    TenantTurns turnsAt(String model, String queue) {
        TenantTurns atQuota = quota.ifContested(model);
        return atQuota == null ? turnsIn(queue) : atQuota;
    }

    void started(Lane lane, Tenants tenants, int tasksAtHand) {
        if (tenants.any()) {
            quota.limitTurnsTo(tasksAtHand);
            long weight = tenants.weightOf(lane.tenant);
            turnsIn(lane.key.queue()).charge(lane.tenant, 1, weight);
            inAll.charge(lane.tenant, 1, weight);
        }
    }

    TenantTurns turnsIn(String queue) {
        return byQueue.computeIfAbsent(queue, first -> quota.newTurns());
    }

    private static boolean isAhead(Lane lane, Lane rival, TenantTurns turns) {
        double turn = turns.of(lane.tenant);
        double rivalsTurn = turns.of(rival.tenant);
        return turn == rivalsTurn ? lane.turn < rival.turn : turn < rivalsTurn;
    }
}
