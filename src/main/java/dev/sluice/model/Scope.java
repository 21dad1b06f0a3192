package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/** A filter on tasks. Null matches any queue or group. */
public record Scope(@Nullable String queue, @Nullable String group) {
    public static final Scope ALL = new Scope(null, null);

    public boolean overlaps(Scope other) {
        return (queue == null || other.queue == null || queue.equals(other.queue))
                && (group == null || other.group == null || group.equals(other.group));
    }

    public boolean covers(String taskQueue, String taskGroup) {
        return (queue == null || queue.equals(taskQueue)) && (group == null || group.equals(taskGroup));
    }
}
