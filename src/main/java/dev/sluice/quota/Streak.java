package dev.sluice.quota;

/**
 * Failures of one kind with no answer to a request sent after them. Errors come back faster than answers, so a few
 * scattered among many requests still in flight do not make a streak.
 */
final class Streak {
    private final RecentTasks tasks = new RecentTasks(8);
    private final long memoryMs;
    private long newestAnswered;
    private long failures;

    Streak(long memoryMs) {
        this.memoryMs = memoryMs;
    }

    void answered(Send send) {
        if (send.ordinal > newestAnswered) {
            newestAnswered = send.ordinal;
            tasks.forgetSentBefore(send.ordinal);
            failures = tasks.size();
        }
    }

    /** Adds a failure, and tells whether this many different tasks have now failed in a row. */
    boolean reaches(int length, Send send, int inFlight, long now) {
        if (send.ordinal < newestAnswered) {
            return false;
        }
        tasks.forgetOlderThan(now - memoryMs);
        tasks.add(send, now);
        failures++;
        return tasks.size() >= length && (failures >= inFlight || tasks.adjacent(length));
    }
}
