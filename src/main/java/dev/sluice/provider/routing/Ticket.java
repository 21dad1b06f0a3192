package dev.sluice.provider.routing;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
import java.util.Set;

/**
 * A request that asks for a route.
 *
 * @param key the same for every attempt of one task, and different for other tasks
 * @param failedAt the providers that have failed this live call
 */
record Ticket(RequestEstimate target, long key, Tenant tenant, Turn turn, Set<String> failedAt) {
    enum Turn {
        LIVE,
        STEP,
        START
    }

    /** For a question about the route alone, which is the same for every tenant. */
    static Ticket ofStart(RequestEstimate target, long taskKey) {
        return ofStart(target, taskKey, Tenant.DEFAULT);
    }

    static Ticket ofStart(RequestEstimate target, long taskKey, Tenant tenant) {
        return new Ticket(target, taskKey, tenant, Turn.START, Set.of());
    }

    String model() {
        return target.model();
    }

    boolean live() {
        return turn == Turn.LIVE;
    }
}
