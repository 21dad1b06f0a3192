package dev.sluice.quota.health;

/** Who pays for a failed request. */
public enum Blame {
    /** It costs one of the task's retries, or fails the task if it is not worth retrying. */
    TASK,
    /** It was plainly not the task's fault, and is one of its free failures. */
    FREE,
    /** It costs nothing: the provider is held, judgement is suspended, or nothing failed. */
    NOBODY
}
