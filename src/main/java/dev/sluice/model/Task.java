package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/**
 * A task's row, without its input and result. Times are epoch milliseconds, and 0 means none.
 *
 * @param seq its place in arrival order, never reused
 * @param version the id of the event of its last change of status, never reused
 * @param dueAt when a queued task may start, 0 if it is ready, or {@link #PARKED}
 * @param owner the replica that runs it
 */
public record Task(
        long seq,
        long version,
        TaskSpec spec,
        Status status,
        RequestEstimate next,
        long dueAt,
        long owner,
        AttemptCounts attemptCounts,
        long addedAt,
        long startedAt,
        long finishedAt,
        @Nullable Failure failure,
        FinishReason finishReason) {

    /** The {@code dueAt} of a task that waits for a provider's batch. It is in no lane, and no clock wakes it. */
    public static final long PARKED = -1;

    public static Task added(long seq, long version, TaskSpec spec, RequestEstimate first, long now) {
        long dueAt = spec.notBefore() > now ? spec.notBefore() : 0;
        return new Task(
                seq,
                version,
                spec,
                Status.QUEUED,
                first,
                dueAt,
                0,
                AttemptCounts.NONE,
                now,
                0,
                0,
                null,
                FinishReason.NONE);
    }

    public Task started(long replica, long now) {
        long since = startedAt == 0 ? now : startedAt;
        return new Task(
                seq,
                version,
                spec,
                Status.PROCESSING,
                next,
                0,
                replica,
                attemptCounts,
                addedAt,
                since,
                0,
                null,
                FinishReason.NONE);
    }

    public Task queued(long due, @Nullable Failure cause) {
        return new Task(
                seq,
                version,
                spec,
                Status.QUEUED,
                next,
                due,
                0,
                attemptCounts,
                addedAt,
                startedAt,
                0,
                cause,
                FinishReason.NONE);
    }

    public Task completed(long now) {
        return completed(FinishReason.NONE, now);
    }

    public Task completed(FinishReason reason, long now) {
        return finished(Status.COMPLETED, null, reason, now);
    }

    public Task failed(Failure cause, long now) {
        return finished(Status.FAILED, cause, FinishReason.NONE, now);
    }

    public Task cancelled(long now) {
        return finished(Status.CANCELLED, null, FinishReason.NONE, now);
    }

    private Task finished(Status outcome, @Nullable Failure cause, FinishReason reason, long now) {
        return new Task(seq, version, spec, outcome, next, 0, 0, attemptCounts, addedAt, startedAt, now, cause, reason);
    }

    /** Queued again on request. A deadline that has passed is dropped, or the task could only expire again. */
    public Task revived(long now) {
        var revived = new TaskSpec(
                spec.id(),
                spec.type(),
                spec.title(),
                spec.queue(),
                spec.group(),
                spec.priority(),
                spec.maxRetries(),
                spec.timeoutMs(),
                spec.notBefore(),
                overdue(now) ? 0 : spec.deadline(),
                spec.callbackUrl(),
                spec.keyName(),
                spec.inputBytes(),
                spec.traceparent(),
                spec.tier());
        return added(seq, version, revived, next, now).withAttemptCounts(attemptCounts.withFreshRetries(), addedAt);
    }

    public Task withAttemptCounts(AttemptCounts spent) {
        return withAttemptCounts(spent, addedAt);
    }

    private Task withAttemptCounts(AttemptCounts spent, long added) {
        return new Task(
                seq,
                version,
                spec,
                status,
                next,
                dueAt,
                owner,
                spent,
                added,
                startedAt,
                finishedAt,
                failure,
                finishReason);
    }

    public Task withNext(RequestEstimate target) {
        return new Task(
                seq,
                version,
                spec,
                status,
                target,
                dueAt,
                owner,
                attemptCounts,
                addedAt,
                startedAt,
                finishedAt,
                failure,
                finishReason);
    }

    public Task withVersion(long eventId) {
        return new Task(
                seq,
                eventId,
                spec,
                status,
                next,
                dueAt,
                owner,
                attemptCounts,
                addedAt,
                startedAt,
                finishedAt,
                failure,
                finishReason);
    }

    /** Milliseconds from its first start to its end, if it has had both. */
    public @Nullable Long duration() {
        return startedAt == 0 || finishedAt == 0 ? null : Math.max(0, finishedAt - startedAt);
    }

    public boolean overdue(long now) {
        return spec.deadline() > 0 && spec.deadline() <= now;
    }

    public boolean parked() {
        return dueAt == PARKED;
    }

    /** Whether it may start as soon as its gate and its quota allow. */
    public boolean ready() {
        return status == Status.QUEUED && dueAt == 0;
    }
}
