package dev.sluice.quota.inferred;

import dev.sluice.quota.facts.Send;

/** Tells a 429 that a task met in a crowd from one that it meets whenever it is sent. */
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
    private boolean loner;

    void answered(Send send, long now) {
        answeredAt = now;
        newestAnswered = Math.max(newestAnswered, send.ordinal);
    }

    /** Notes a refusal, and tells whether other tasks were being answered or refused too. */
    boolean refused(Send send, int inFlight, long now) {
        repeat = lastAt != NEVER && send.taskKey == lastTask;
        if (!repeat && !loner) {
            otherAt = lastAt;
            otherOrdinal = lastOrdinal;
        }
        lastTask = send.taskKey;
        lastAt = now;
        lastOrdinal = send.ordinal;
        boolean refusedToo = now - otherAt < (otherOrdinal > newestAnswered ? LONGEST_MEMORY_MS : JUST_REFUSED_MS);
        // A task that is refused again and again on its own excuses nobody else.
        loner = repeat && !refusedToo;
        return refusedToo
                || send.rationed
                || send.others > 0
                || inFlight > 0
                || send.at - answeredAt < JUST_ANSWERED_MS;
    }

    /** Whether the task that was refused last is not the only one to be refused lately. */
    boolean general(long now) {
        return now - otherAt < LONGEST_MEMORY_MS;
    }

    /** Whether the latest refusal is of the same task as the one before. */
    boolean repeat() {
        return repeat;
    }
}
