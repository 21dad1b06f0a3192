package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/** A change of a task's status. Ids rise in the order of commits. */
public record Event(
        long id,
        long taskSeq,
        String taskId,
        Status status,
        String queue,
        String group,
        @Nullable String error,
        long at) {}
