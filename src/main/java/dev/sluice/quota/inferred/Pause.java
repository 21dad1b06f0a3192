package dev.sluice.quota.inferred;

import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Send;
import dev.sluice.quota.health.RecentTasks;

/**
 * Stops a model's requests after a refusal: for as long as the provider asks, and during a run of refusals for a
 * growing part of the run so far. Then one request goes ahead of the rest. Refusals come back fast, so it counts as
 * taken as soon as a refusal is overdue.
 */
final class Pause {
    private static final long LONGEST_HINT_MS = 60_000;
    private static final long SHORTEST_GAP_MS = 25;
    private static final long LONGEST_GAP_MS = 5_000;
    private static final double GAP_OF_RUN = 0.2;

    /** A few tasks that are always refused must not keep the others waiting. */
    private static final long GAP_PER_TASK_MS = 150;

    private final Obstacle.Cause asked;
    private final Obstacle.Cause refusing;
    private final RecentTasks tasksInRun = new RecentTasks((int) (LONGEST_GAP_MS / GAP_PER_TASK_MS) + 1);
    private long hintUntil;
    private long gapUntil;
    private boolean scouting;
    private double refusalMs;
    private long runBeganAt;
    private long lastRefusalAt;

    /** The newest request at the latest reaction. Those up to it were sent in ignorance, and are no news. */
    private long reactedAfter = -1;

    Pause(String owner) {
        asked = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": the provider asked for a pause");
        refusing = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": the provider is refusing requests");
    }

    void check(Obstacle obstacle) {
        obstacle.add(asked, hintUntil);
        obstacle.add(refusing, gapUntil);
    }

    void taken(long now) {
        if (scouting) {
            scouting = false;
            gapUntil = now + verdictMs();
        }
    }

    /** How long after a request its refusal would have come. */
    long verdictMs() {
        return Math.min(2_000, 20 + Math.round(2 * refusalMs));
    }

    void hint(long retryAfterMs, long now) {
        if (retryAfterMs > 0) {
            hintUntil = Math.max(hintUntil, now + Math.min(LONGEST_HINT_MS, retryAfterMs));
        }
    }

    boolean stale(Send send) {
        return send.ordinal <= reactedAfter;
    }

    /** Reacts to a refusal that is not stale, and tells whether it begins a run. */
    boolean refused(Send send, long newest, long now) {
        refusalMs += ((double) (now - send.at) - refusalMs) / (refusalMs == 0 ? 1 : 4);
        boolean begins = send.ordinal > reactedAfter + 1 || send.at - until() > LONGEST_HINT_MS;
        if (begins) {
            runBeganAt = now;
            tasksInRun.clear();
        }
        tasksInRun.add(send.taskKey, send.ordinal, now);
        lastRefusalAt = now;
        reactedAfter = newest;
        scouting = true;
        long longest = Math.min(LONGEST_GAP_MS, GAP_PER_TASK_MS * tasksInRun.size());
        gapUntil = now + Math.max(SHORTEST_GAP_MS, Math.min(longest, (long) (GAP_OF_RUN * (now - runBeganAt))));
        return begins;
    }

    /** How long the latest run has kept requests out. */
    long blockedMs() {
        return Math.max(lastRefusalAt, hintUntil) - runBeganAt;
    }

    /** Whether the next request is likely to be refused too. */
    boolean probing() {
        return scouting && lastRefusalAt > runBeganAt;
    }

    long until() {
        return Math.max(hintUntil, gapUntil);
    }

    long hintUntil() {
        return hintUntil;
    }

    void end() {
        hintUntil = 0;
        gapUntil = 0;
    }
}
