package dev.sluice.dispatch;

import dev.sluice.model.Failure;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes delayed tasks ready when they fall due, and fails tasks at their deadline. It never polls. */
final class Timekeeper {
    private static final int CHUNK = 1000;

    private record Round(List<@Nullable Task> ready, long next) {}

    private final Store store;
    private final long epoch;
    private final Consumer<Task> onReady;
    private final Alarm alarm;
    private boolean stopped;

    Timekeeper(Store store, Scheduler loop, long epoch, Consumer<Task> onReady) {
        this.epoch = epoch;
        this.store = store;
        this.onReady = onReady;
        this.alarm = new Alarm(loop, this::keepTime);
    }

    void watch(Task task) {
        if (task.dueAt() > 0) {
            alarm.ringBy(task.dueAt());
        }
        if (task.spec().deadline() > 0) {
            alarm.ringBy(task.spec().deadline());
        }
    }

    void stop() {
        stopped = true;
        alarm.cancel();
    }

    void keepTime() {
        store.writeUntilCommitted(this::round).subscribe().with(round -> {
            if (!stopped) {
                for (Task task : round.ready()) {
                    if (task != null) {
                        onReady.accept(task);
                    }
                }
                alarm.ringBy(round.next());
            }
        });
    }

    private Round round(Tx tx) {
        // Making a task ready leaves no event, so only the dispatcher that will start it may do so.
        if (tx.epoch() != epoch) {
            return new Round(List.of(), Waiting.INDEFINITELY);
        }
        long now = tx.now();
        move(tx, Backlog.expired(tx.sql(), now, CHUNK), task -> task.failed(Failure.EXPIRED, now));
        List<@Nullable Task> ready =
                move(tx, Backlog.due(tx.sql(), now, CHUNK), task -> task.queued(0, task.failure()));
        return new Round(ready, Backlog.nextAppointment(tx.sql()));
    }

    /** A task that a sweep has yet to reach is cancelled instead. */
    private static List<@Nullable Task> move(Tx tx, List<Task> tasks, UnaryOperator<Task> change) {
        return tx.move(tasks.stream()
                .map(task -> new Move(
                        task,
                        tx.controls().sweepOf(task) == null
                                ? change.apply(task)
                                : tx.controls().effective(task)))
                .toList());
    }
}
