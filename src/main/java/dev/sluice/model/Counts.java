package dev.sluice.model;

/**
 * Tasks by status, or a change in those numbers.
 *
 * @param incomplete those of the completed whose answer was cut short
 */
public record Counts(long queued, long processing, long completed, long failed, long cancelled, long incomplete) {
    public static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0);

    public Counts plus(Status status, long tasks) {
        return switch (status) {
            case QUEUED -> new Counts(queued + tasks, processing, completed, failed, cancelled, incomplete);
            case PROCESSING -> new Counts(queued, processing + tasks, completed, failed, cancelled, incomplete);
            case COMPLETED -> new Counts(queued, processing, completed + tasks, failed, cancelled, incomplete);
            case FAILED -> new Counts(queued, processing, completed, failed + tasks, cancelled, incomplete);
            case CANCELLED -> new Counts(queued, processing, completed, failed, cancelled + tasks, incomplete);
        };
    }

    /** Adds that many tasks like this one. */
    public Counts plus(Task task, long tasks) {
        Counts byStatus = plus(task.status(), tasks);
        return task.finishReason().incomplete() ? byStatus.plus(new Counts(0, 0, 0, 0, 0, tasks)) : byStatus;
    }

    public Counts plus(Counts other) {
        return new Counts(
                queued + other.queued,
                processing + other.processing,
                completed + other.completed,
                failed + other.failed,
                cancelled + other.cancelled,
                incomplete + other.incomplete);
    }

    public Counts minus(Counts other) {
        return plus(new Counts(
                -other.queued,
                -other.processing,
                -other.completed,
                -other.failed,
                -other.cancelled,
                -other.incomplete));
    }

    public long active() {
        return queued + processing;
    }

    public long total() {
        return active() + completed + failed + cancelled;
    }
}
