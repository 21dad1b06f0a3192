package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/**
 * How the callback of a finished task stands.
 *
 * @param event the event that finished the task
 * @param dueAt when it is sent next, or 0 if never
 * @param error why the last attempt failed
 */
public record Delivery(
        long task,
        long event,
        long dueAt,
        int attempts,
        long lastAttemptAt,
        @Nullable String error) {
    public static Delivery first(Task finished) {
        return new Delivery(finished.seq(), finished.version(), finished.finishedAt(), 0, 0, null);
    }

    public Delivery attempted(long now, @Nullable String failure, long nextDueAt) {
        return new Delivery(task, event, nextDueAt, attempts + 1, now, failure);
    }
}
