package dev.sluice.provider.routing;

import dev.sluice.model.RequestEstimate;
import java.util.Set;

/**
 * A request that asks for a route.
 *
 * @param key the same for every attempt of one task, and different for other tasks
 * @param failedAt the providers that have failed this live call
 */
record Ticket(RequestEstimate target, long key, Turn turn, Set<String> failedAt) {
    enum Turn {
        LIVE,
        STEP,
        START
    }

    static Ticket ofStart(RequestEstimate target, long taskKey) {
        return new Ticket(target, taskKey, Turn.START, Set.of());
    }

    String model() {
        return target.model();
    }

    boolean live() {
        return turn == Turn.LIVE;
    }
}
