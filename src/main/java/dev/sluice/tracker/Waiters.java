package dev.sluice.tracker;

import dev.sluice.store.Commit;
import dev.sluice.store.Controls;
import dev.sluice.store.Store;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Scope;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Callers who wait for a commit. Each is answered: by the commit, by the clock, or because Sluice stops. */
public final class Waiters {
    private final Store store;
    private final Scheduler engine;
    private final Map<String, Set<Runnable>> byTask = new HashMap<>();
    private final Map<UniEmitter<? super Void>, List<Controls.Sweep>> onSweeps = new HashMap<>();
    private boolean released;

    public Waiters(Store store) {
        this.store = store;
        this.engine = store.engine();
        store.listen(this::onCommit);
    }

    /** Emits when the task finishes or the time is up, and at once if {@code finished} finds it so. */
    public Uni<Boolean> untilFinished(String id, long waitMs, Uni<Boolean> finished) {
        // It listens before it reads, so that no finish falls between the two.
        Uni<Boolean> over = Uni.createFrom().<Boolean>emitter(waiter -> listen(id, waitMs, waiter));
        Uni<Boolean> already = finished.chain(
                yes -> yes ? Uni.createFrom().item(true) : Uni.createFrom().nothing());
        return Uni.combine().any().<Boolean>of(over, already).runSubscriptionOn(engine);
    }

    private void listen(String id, long waitMs, UniEmitter<? super Boolean> waiter) {
        Runnable answer = () -> waiter.complete(true);
        Scheduler.Timer timer = engine.at(engine.now() + (released ? 0 : waitMs), answer);
        byTask.computeIfAbsent(id, first -> new HashSet<>()).add(answer);
        waiter.onTermination(() -> engine.execute(() -> {
            timer.cancel();
            byTask.computeIfPresent(
                    id, (same, answers) -> answers.remove(answer) && answers.isEmpty() ? null : answers);
        }));
    }

    /** Emits once every mass cancel that may touch the scope has reached its rows, for work that goes by status. */
    public Uni<Void> sweepsDone(Scope scope) {
        List<Controls.Sweep> sweeps = store.controls().sweeps().stream()
                .filter(sweep -> sweep.scope().overlaps(scope))
                .toList();
        return sweeps.isEmpty()
                ? Uni.createFrom().voidItem()
                : Uni.createFrom()
                        .<Void>emitter(waiter -> {
                            onSweeps.put(waiter, sweeps);
                            answerSweeps();
                        })
                        .runSubscriptionOn(engine);
    }

    /** Answers everyone now. Call on the engine's thread. */
    public void release() {
        released = true;
        byTask.values().forEach(answers -> answers.forEach(Runnable::run));
        answerSweeps();
    }

    private void onCommit(Commit commit) {
        if (!byTask.isEmpty()) {
            for (Commit.Change change : commit.changes()) {
                if (change.event().status().finished()) {
                    byTask.getOrDefault(change.event().taskId(), Set.of()).forEach(Runnable::run);
                }
            }
        }
        answerSweeps();
    }

    private void answerSweeps() {
        for (UniEmitter<? super Void> waiter : List.copyOf(onSweeps.keySet())) {
            if (onSweeps.getOrDefault(waiter, List.of()).stream()
                    .noneMatch(store.controls().sweeps()::contains)) {
                onSweeps.remove(waiter);
                waiter.complete(null);
            } else if (released) {
                onSweeps.remove(waiter);
                waiter.fail(new Refusal(503, "Sluice is shutting down."));
            }
        }
    }
}
