package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.cluster.Leadership;
import dev.sluice.dispatch.attempt.RetryPolicy;
import dev.sluice.model.Failure;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.store.Replicas;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tasks that an earlier dispatcher started. They count against the limits while it lives, and go on if it dies. */
final class TaskRescuer extends Chore {
    private static final long LOOK_AGAIN_MS = 1000;

    private record Adopted(Task task, Runnable release) {}

    private final Leadership leadership;
    private final Map<Long, Adopted> adopted = new HashMap<>();

    TaskRescuer(Store store, Scheduler loop, Leadership leadership, List<Task> running, Dispatcher dispatcher) {
        super("Rescuing tasks", store, loop);
        this.leadership = leadership;
        running.forEach(task -> adopted.put(task.seq(), new Adopted(task, dispatcher.adopt(task))));
    }

    @Override
    protected Uni<Long> step() {
        return adopted.isEmpty()
                ? Uni.createFrom().item(WHEN_WOKEN)
                : store.write(tx -> leadership.mayJudgeOthers(tx) ? rescue(tx) : List.of())
                        .map(running -> loop.now() + LOOK_AGAIN_MS);
    }

    /** Frees the places of the adopted tasks that the commit has changed. */
    void releaseChanged(Commit commit) {
        if (!adopted.isEmpty()) {
            for (Commit.Change change : commit.changes()) {
                Adopted orphan = adopted.get(change.event().taskSeq());
                if (orphan != null && change.event().id() > orphan.task().version()) {
                    adopted.remove(orphan.task().seq());
                    orphan.release().run();
                }
            }
        }
    }

    /** Counts a failed attempt for each task whose replica has died, and returns the running tasks that are left. */
    static List<Task> rescue(Tx tx) {
        Set<Long> living = Replicas.living(tx);
        List<Task> running = new ArrayList<>();
        List<Move> moves = new ArrayList<>();
        for (Task task : TaskPages.withStatus(tx.sql(), Scope.ALL, Status.PROCESSING, 0, Integer.MAX_VALUE)) {
            if (living.contains(task.owner())) {
                running.add(task);
            } else if (task.spec().tier().at(tx.now()) == Tier.BATCH
                    && task.attemptCounts().freeRetries() < RetryPolicy.FREE_RETRIES) {
                // It had no request in flight, so nothing was lost.
                moves.add(new Move(
                        task,
                        task.withAttemptCounts(task.attemptCounts().retriedFree())
                                .queued(0, null)));
            } else if (task.attemptCounts().retries() < task.spec().maxRetries()) {
                moves.add(new Move(
                        task,
                        task.withAttemptCounts(task.attemptCounts().retried()).queued(0, Failure.INTERRUPTED)));
            } else {
                moves.add(new Move(task, task.failed(Failure.INTERRUPTED, tx.now())));
            }
        }
        tx.move(moves);
        return running;
    }
}
