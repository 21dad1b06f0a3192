package dev.sluice.dispatch.lanes;

import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.provider.routing.QuotaShares;
import dev.sluice.quota.TenantTurns;
import java.util.HashMap;
import java.util.Map;

/**
 * Which of two lanes goes first. Priority and groups order only one tenant's lanes. Two tenants go by their shares of
 * what their lanes have in common: a model's quota, or else a queue's starts, or else all starts.
 */
public final class Precedence {
    private final QuotaShares quota;
    private final Map<String, TenantTurns> byQueue = new HashMap<>();
    private final TenantTurns inAll = new TenantTurns();

    public Precedence(QuotaShares quota) {
        this.quota = quota;
    }

    /** Of two lanes of one model. */
    public boolean withinModel(Lane lane, Lane rival) {
        return lane.tenant.equals(rival.tenant)
                ? Lane.TURNS.compare(lane, rival) < 0
                : isAhead(lane, turnOf(lane.tenant, lane.key.model()), rival, turnOf(rival.tenant, rival.key.model()));
    }

    public boolean acrossModels(Lane lane, Lane rival) {
        if (lane.tenant.equals(rival.tenant)) {
            return Lane.ACROSS_MODELS.compare(lane, rival) < 0;
        }
        TenantTurns turns = lane.key.queue().equals(rival.key.queue()) ? turnsIn(lane.key.queue()) : inAll;
        return isAhead(lane, turns.of(lane.tenant), rival, turns.of(rival.tenant));
    }

    double turnOf(Tenant tenant, String model) {
        return quota.turnOf(tenant, model);
    }

    void started(Lane lane, Tenants tenants) {
        if (tenants.any()) {
            long weight = tenants.weightOf(lane.tenant);
            turnsIn(lane.key.queue()).charge(lane.tenant, 1, weight);
            inAll.charge(lane.tenant, 1, weight);
        }
    }

    private TenantTurns turnsIn(String queue) {
        return byQueue.computeIfAbsent(queue, first -> new TenantTurns());
    }

    private static boolean isAhead(Lane lane, double turn, Lane rival, double rivalsTurn) {
        return turn == rivalsTurn ? lane.turn < rival.turn : turn < rivalsTurn;
    }
}
