package dev.sluice.quota.inferred;

import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.quota.health.RecentTasks;

/**
 * Stops a model's requests after a refusal, and then lets one probe go ahead of the rest.
 *
 * <pre>
 * hint   = the provider's Retry-After, up to 60 s
 * gap    = max(25 ms, min(0.2 × length of this run of refusals, 150 ms × tasks refused in it, 5 s))
 * after both, waves of 1, 4, 16 and 64 requests go, at least min(2 s, 20 ms + 2 × mean latency of a refusal) apart
 * </pre>
 *
 * Refusals come back fast, so the probe counts as accepted once its refusal is overdue, long before its answer.
 */
final class Pause {
    private static final long LONGEST_HINT_MS = 60_000;
    private static final long SHORTEST_GAP_MS = 25;
    private static final long LONGEST_GAP_MS = 5_000;
    private static final double GAP_OF_RUN = 0.2;
    private static final int LARGEST_WAVE = 64;

    /** A few tasks that are always refused must not keep the others waiting. */
    private static final long GAP_PER_TASK_MS = 150;

    private final Obstacle.Cause asked;
    private final Obstacle.Cause refusing;
    private final RecentTasks tasksInRun = new RecentTasks((int) (LONGEST_GAP_MS / GAP_PER_TASK_MS) + 1);
    private long hintUntil;
    private long gapUntil;

    /** How many may go before their refusals are awaited: 1 for the probe, and 0 once there is no more waiting. */
    private int wave;

    private int sentInWave;
    private long waveBeganAt;
    private double refusalLatencyMs;
    private long runBeganAt;
    private long lastRefusalAt;

    /** The newest request when the last pause began. Refusals of requests up to it are stale, and start no pause. */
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
        if (wave == 0) {
            return;
        }
        waveBeganAt = sentInWave == 0 ? now : waveBeganAt;
        if (++sentInWave == wave) {
            gapUntil = waveBeganAt + refusalDueMs();
            wave = wave < LARGEST_WAVE ? 4 * wave : 0;
            sentInWave = 0;
        }
    }

    /** A probe that never left was not accepted, and so does not end a run of refusals. */
    void refunded(TrackedRequest request) {
        if (request.ordinal == reactedAfter + 1) {
            reactedAfter++;
        }
    }

    /** How long after a request its refusal would have come. */
    long refusalDueMs() {
        return Math.min(2_000, 20 + Math.round(2 * refusalLatencyMs));
    }

    void hint(long retryAfterMs, long now) {
        if (retryAfterMs > 0) {
            hintUntil = Math.max(hintUntil, now + Math.min(LONGEST_HINT_MS, retryAfterMs));
        }
    }

    boolean stale(TrackedRequest request) {
        return request.ordinal <= reactedAfter;
    }

    /** Reacts to a refusal that is not stale, and tells whether it begins a run. */
    boolean refused(TrackedRequest request, long newest, long now) {
        refusalLatencyMs += ((double) (now - request.sentAt) - refusalLatencyMs) / (refusalLatencyMs == 0 ? 1 : 4);
        boolean begins = request.ordinal > reactedAfter + 1 || request.sentAt - until() > LONGEST_HINT_MS;
        if (begins) {
            runBeganAt = now;
            tasksInRun.clear();
        }
        tasksInRun.add(request.taskKey, request.ordinal, now);
        lastRefusalAt = now;
        reactedAfter = newest;
        wave = 1;
        sentInWave = 0;
        long longest = Math.min(LONGEST_GAP_MS, GAP_PER_TASK_MS * tasksInRun.size());
        gapUntil = now + Math.max(SHORTEST_GAP_MS, Math.min(longest, (long) (GAP_OF_RUN * (now - runBeganAt))));
        return begins;
    }

    /** The latest refusal was expected, and needs no pause but its hint. */
    void waive() {
        gapUntil = 0;
        wave = 0;
    }

    /** For how long the latest run has blocked requests. */
    long blockedMs() {
        return Math.max(lastRefusalAt, hintUntil) - runBeganAt;
    }

    /** Whether the next request is likely to be refused too. */
    boolean probing() {
        return wave == 1 && lastRefusalAt > runBeganAt;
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
