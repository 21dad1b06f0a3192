package dev.sluice.queue;

import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.Office;
import dev.sluice.provider.RetryPolicy;
import dev.sluice.task.Status;
import dev.sluice.task.Task;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task in hand: {@code @Retry(admission, attempt)}. The retry wraps the admission, so a task in back-off holds no
 * permit, connection or thread, and comes back through its gate like any other.
 */
final class Run {
    /** After a longer back-off the task is read from the store again. */
    private static final long LONGEST_BACKOFF_IN_MEMORY_MS = 30_000;

    private final Dispatcher dispatcher;
    private final Office office;
    private Task task;
    private @Nullable Admission granted;
    private @Nullable UniEmitter<? super Admission> awaitingAdmission;
    private @Nullable Attempt attempt;
    private boolean over;

    Run(Dispatcher dispatcher, Office office, Task task) {
        this.dispatcher = dispatcher;
        this.office = office;
        this.task = task;
    }

    Task task() {
        return attempt == null ? task : attempt.task();
    }

    boolean attempting() {
        return attempt != null;
    }

    void admit(Admission admission) {
        UniEmitter<? super Admission> waiter = awaitingAdmission;
        awaitingAdmission = null;
        if (waiter == null) {
            granted = admission;
        } else {
            waiter.complete(admission);
        }
    }

    /** Most tasks never fail, so only a first failure hands the run to fault tolerance, as its first turn. */
    Uni<Void> toTheEnd(RetryPolicy policy) {
        return turn().onFailure(RetryPolicy.Later.class).recoverWithUni(first -> {
            Deque<Throwable> pending = new ArrayDeque<>(List.of(first));
            return policy.retrying(
                    () -> pending.isEmpty() ? turn() : Uni.createFrom().failure(pending.remove()));
        });
    }

    /** One turn of the retry loop. It fails with {@link RetryPolicy.Later} to ask for another. */
    private Uni<Void> turn() {
        Admission admission = granted;
        granted = null;
        if (admission != null) {
            return attempt(admission);
        }
        return Uni.createFrom()
                .<Admission>emitter(waiter -> office.store().engine().execute(() -> awaitAdmission(waiter)))
                .onItem()
                .ifNotNull()
                .transformToUni(this::attempt);
    }

    private void awaitAdmission(UniEmitter<? super Admission> waiter) {
        if (over) {
            waiter.complete(null);
        } else {
            awaitingAdmission = waiter;
            dispatcher.readmit(task.queued(0, task.failure()));
        }
    }

    private Uni<Void> attempt(Admission admission) {
        var started = new Attempt(office, task, admission);
        attempt = started;
        return started.run().onItemOrFailure().transformToUni((wroteEnding, fault) -> {
            task = started.task();
            attempt = null;
            long backoff = task.dueAt() - office.store().engine().now();
            boolean again = fault == null
                    && wroteEnding
                    && !over
                    && task.status() == Status.QUEUED
                    && backoff > 0
                    && backoff <= LONGEST_BACKOFF_IN_MEMORY_MS
                    && dispatcher.mayKeep(task);
            if (!again) {
                // Before the commit's own event arrives, so that a task that is queued again is taken as a row.
                dispatcher.letGo(this);
            }
            admission.end();
            return again || fault != null
                    ? Uni.createFrom().failure(again ? new RetryPolicy.Later(backoff) : fault)
                    : Uni.createFrom().voidItem();
        });
    }

    /** Ends the run wherever it is. Fault tolerance would go on retrying a {@code Uni} that was only cancelled. */
    void stop(String outcome) {
        over = true;
        if (attempt != null) {
            attempt.stop(outcome);
        } else if (awaitingAdmission != null) {
            awaitingAdmission.complete(null);
            awaitingAdmission = null;
        }
    }
}
