package dev.sluice.quota.inferred;

import dev.sluice.quota.facts.TrackedRequest;

/** Tells a 429 that the load caused from one that a task gets whenever it is sent, which is that task's own fault. */
final class RefusalContext {
    private static final long JUST_ANSWERED_MS = 500;
    private static final long JUST_REFUSED_MS = 10_000;
    private static final long LONGEST_MEMORY_MS = 150_000;
    private static final long NEVER = Long.MIN_VALUE / 2;

    private long answeredAt = NEVER;
    private long newestAnswered;

    private long lastTask;
    private long lastAt = NEVER;
    private long lastOrdinal;

    /** The latest refusal of a task other than the last. */
    private long otherAt = NEVER;

    private long otherOrdinal;
    private boolean repeat;
    private boolean refusedAlone;

    void answered(TrackedRequest request, long now) {
        answeredAt = now;
        newestAnswered = Math.max(newestAnswered, request.ordinal);
    }

    /** Notes a refusal, and tells whether other tasks were being answered or refused too. */
    boolean refused(TrackedRequest request, int inFlight, long now) {
        repeat = lastAt != NEVER && request.taskKey == lastTask;
        if (!repeat && !refusedAlone) {
            otherAt = lastAt;
            otherOrdinal = lastOrdinal;
        }
        lastTask = request.taskKey;
        lastAt = now;
        lastOrdinal = request.ordinal;
        boolean refusedToo = now - otherAt < (otherOrdinal > newestAnswered ? LONGEST_MEMORY_MS : JUST_REFUSED_MS);
        // One task's repeated refusals are no evidence of load when the next task is refused.
        refusedAlone = repeat && !refusedToo;
        return refusedToo
                || request.queuedForRate
                || request.othersInFlight > 0
                || inFlight > 0
                || request.sentAt - answeredAt < JUST_ANSWERED_MS;
    }

    /** Whether the task that was refused last is not the only one to be refused lately. */
    boolean affectsSeveralTasks(long now) {
        return now - otherAt < LONGEST_MEMORY_MS;
    }

    /** Whether the latest refusal is of the same task as the one before. */
    boolean repeat() {
        return repeat;
    }
}
