package dev.sluice.model;

/** Why a task failed, or why its last attempt did. */
public record Failure(String code, String message) {
    public static final Failure EXPIRED = new Failure("expired", "The task was not finished by its deadline.");
    public static final Failure INTERRUPTED =
            new Failure("interrupted", "Sluice stopped while the task's request was in flight.");
}
