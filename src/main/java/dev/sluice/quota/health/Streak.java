package dev.sluice.quota.health;

import dev.sluice.quota.facts.TrackedRequest;

/** Failures of one kind with no answer to a request sent after them. */
final class Streak {
    private static final long MEMORY_MS = 3_600_000;

    private final RecentTasks tasks = new RecentTasks(8);
    private long newestAnswered;
    private long failures;
    private long since;

    Streak(long newestAnswered) {
        this.newestAnswered = newestAnswered;
    }

    void answered(TrackedRequest request) {
        if (request.ordinal > newestAnswered) {
            newestAnswered = request.ordinal;
            tasks.forgetBefore(request.ordinal);
            failures = tasks.size();
            since = Math.max(since, request.sentAt);
        }
    }

    /**
     * Adds a failure, unless a later request has been answered already.
     *
     * @param place an answer to a request with a higher ordinal takes the failure out of the streak
     */
    boolean add(TrackedRequest request, long place, long now) {
        if (place < newestAnswered) {
            return false;
        }
        tasks.forgetOlderThan(now - MEMORY_MS);
        if (tasks.size() == 0) {
            failures = 0;
            since = now;
        }
        tasks.add(request.taskKey, place, now);
        failures++;
        return true;
    }

    /** How many different tasks have failed, up to eight. */
    int tasks() {
        return tasks.size();
    }

    long failures() {
        return failures;
    }

    long lastedMs(long now) {
        return now - since;
    }

    /** Whether the last so many failures are of requests that were sent one right after the other. */
    boolean adjacent(int count) {
        return tasks.size() >= count && tasks.adjacent(count);
    }
}
