package dev.sluice.dispatch;

import dev.sluice.dispatch.admission.Admission;
import dev.sluice.dispatch.admission.Gate;
import dev.sluice.dispatch.attempt.Attempt;
import dev.sluice.dispatch.attempt.AttemptContext;
import dev.sluice.dispatch.attempt.FailedRequest;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.request.Stopped;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import org.jspecify.annotations.Nullable;

/** A task in the dispatcher's hand, over all the attempts that {@link TaskRunner} makes. Lives on the event loop. */
final class TaskRun {
    /** After a longer back-off the task is only a row, and gets a new run. */
    private static final long LONGEST_BACKOFF_IN_MEMORY_MS = 30_000;

    private final Dispatcher dispatcher;
    private final AttemptContext context;
    private final Gate gate;
    private Task task;
    private boolean hasTurn = true;
    private @Nullable UniEmitter<? super Void> awaitingTurn;
    private @Nullable Admission admission;
    private @Nullable Attempt attempt;
    private boolean over;

    TaskRun(Dispatcher dispatcher, AttemptContext context, Gate gate, Task task) {
        this.dispatcher = dispatcher;
        this.context = context;
        this.gate = gate;
        this.task = task;
    }

    Task task() {
        return attempt == null ? task : attempt.task();
    }

    Gate gate() {
        return gate;
    }

    boolean attempting() {
        return attempt != null;
    }

    /** A run begins with its turn. A retry waits until the dispatcher finds its task first in line again. */
    Uni<Void> awaitTurn() {
        if (hasTurn) {
            hasTurn = false;
            return Uni.createFrom().voidItem();
        }
        return Uni.createFrom()
                .<Void>emitter(waiter -> {
                    if (over) {
                        waiter.fail(Stopped.INSTANCE);
                    } else {
                        awaitingTurn = waiter;
                    }
                })
                .runSubscriptionOn(context.loop());
    }

    /** Lets a retry go on with the row as it is now. False if its back-off is not quite over. */
    boolean takeTurn(Task ready) {
        UniEmitter<? super Void> waiter = awaitingTurn;
        if (waiter == null) {
            return false;
        }
        awaitingTurn = null;
        task = ready;
        waiter.complete(null);
        return true;
    }

    /** Fails with {@link Stopped} if another task has moved ahead while this one stood at the gate. */
    Uni<Attempt> begin(Gate.Permit permit) {
        return dispatcher.admit(this, permit).map(admitted -> {
            admission = admitted;
            attempt = new Attempt(context, task, admitted);
            return attempt;
        });
    }

    /** Passes a failed request on to fault tolerance, unless its retry is better left to the task's row. */
    Uni<Void> retryOrLetGo(@Nullable Throwable failure) {
        if (attempt != null) {
            task = attempt.task();
            attempt.end();
            attempt = null;
        }
        if (admission != null) {
            admission.end();
            admission = null;
        }
        long backoff = task.dueAt() - context.loop().now();
        boolean kept = failure instanceof FailedRequest
                && !over
                && backoff > 0
                && backoff <= LONGEST_BACKOFF_IN_MEMORY_MS
                && dispatcher.mayKeep(task);
        if (!kept) {
            dispatcher.letGo(this);
        }
        boolean leftToRow = failure instanceof FailedRequest && !kept && task.status() == Status.QUEUED;
        return failure == null || leftToRow
                ? Uni.createFrom().voidItem()
                : Uni.createFrom().failure(failure);
    }

    /** Ends the run wherever it is. Fault tolerance would go on retrying a {@code Uni} that was only cancelled. */
    void stop(String outcome) {
        over = true;
        if (attempt != null) {
            attempt.stop(outcome);
        } else if (awaitingTurn != null) {
            UniEmitter<? super Void> waiter = awaitingTurn;
            awaitingTurn = null;
            waiter.fail(Stopped.INSTANCE);
        }
    }
}
