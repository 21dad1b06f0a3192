package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.model.Failure;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes delayed tasks ready, moves tasks to the standard tier, and fails tasks at their deadline. It never polls. */
final class Timekeeper extends Chore {
    private static final int CHUNK = 1000;

    private record Round(List<@Nullable Task> ready, long next) {}

    private final Consumer<Task> onReady;

    Timekeeper(Store store, Scheduler loop, Consumer<Task> onReady) {
        super("Keeping tasks' times", store, loop);
        this.onReady = onReady;
    }

    void watch(Task task) {
        if (task.dueAt() > 0) {
            wakeBy(task.dueAt());
        }
        if (task.spec().tier().standardAfter() > 0
                && task.next().tier() != Tier.STANDARD
                && !task.next().collects()) {
            wakeBy(task.spec().tier().standardAfter());
        }
        if (task.spec().deadline() > 0) {
            wakeBy(task.spec().deadline());
        }
    }

    @Override
    protected Uni<Long> step() {
        long epoch = epoch();
        return store.writeUntilCommitted(tx -> round(tx, epoch)).map(round -> {
            if (epoch() == epoch) {
                round.ready().stream().filter(Objects::nonNull).forEach(onReady);
            }
            return round.next();
        });
    }

    private static Round round(Tx tx, long epoch) {
        // Making a task ready leaves no event, so only the dispatcher that will start it may do so.
        if (tx.epoch() != epoch) {
            return new Round(List.of(), WHEN_WOKEN);
        }
        long now = tx.now();
        move(tx, Backlog.expired(tx.sql(), now, CHUNK), task -> task.failed(Failure.EXPIRED, now));
        List<@Nullable Task> ready = new ArrayList<>(move(
                tx,
                Backlog.turningStandard(tx.sql(), now, CHUNK),
                task -> task.withNext(task.next().on(Tier.STANDARD))));
        ready.addAll(move(tx, Backlog.due(tx.sql(), now, CHUNK), task -> task.queued(0, task.failure())));
        return new Round(ready, Backlog.nextDueOrDeadline(tx.sql()));
    }

    /** A task that a mass cancel has yet to reach is cancelled instead. */
    private static List<@Nullable Task> move(Tx tx, List<Task> tasks, UnaryOperator<Task> change) {
        return tx.move(tasks.stream()
                .map(task -> new Move(
                        task,
                        tx.controls().massCancelOf(task) == null
                                ? change.apply(task)
                                : tx.controls().effective(task)))
                .toList());
    }
}
