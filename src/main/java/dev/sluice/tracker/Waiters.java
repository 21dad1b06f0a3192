package dev.sluice.tracker;

import dev.sluice.model.Scope;
import dev.sluice.store.Commits;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Callers who wait for a commit. Each is answered: by the commit, by the clock, or because Sluice stops. */
public final class Waiters {
    private static final long SHORTEST_PAUSE_MS = 10;

    /** Less than a stopping Sluice leaves for its last answers. */
    private static final long LONGEST_PAUSE_MS = 200;

    private final Commits commits;
    private final Scheduler loop;
    private final Map<String, Set<Runnable>> byTask = new HashMap<>();
    private final Map<UniEmitter<? super Void>, List<Controls.MassCancel>> onMassCancels = new HashMap<>();
    private boolean released;

    public Waiters(Commits commits, Scheduler loop) {
        this.commits = commits;
        this.loop = loop;
        commits.listen(this::onCommit);
    }

    /** Emits when the task finishes or the time is up, and at once if {@code finished} finds it so. */
    public Uni<Boolean> untilFinished(String id, long waitMs, Uni<Boolean> finished) {
        // It listens before it reads, so that no finish falls between the two.
        Uni<Boolean> over = Uni.createFrom().<Boolean>emitter(waiter -> listen(id, waitMs, waiter));
        Uni<Boolean> already = finished.chain(
                yes -> yes ? Uni.createFrom().item(true) : Uni.createFrom().nothing());
        return Uni.combine().any().<Boolean>of(over, already).runSubscriptionOn(loop);
    }

    private void listen(String id, long waitMs, UniEmitter<? super Boolean> waiter) {
        Runnable answer = () -> waiter.complete(true);
        Scheduler.Timer timer = loop.at(loop.now() + (released ? 0 : waitMs), answer);
        byTask.computeIfAbsent(id, first -> new HashSet<>()).add(answer);
        waiter.onTermination(() -> loop.execute(() -> {
            timer.cancel();
            byTask.computeIfPresent(
                    id, (same, answers) -> answers.remove(answer) && answers.isEmpty() ? null : answers);
        }));
    }

    /** Emits when the condition holds or the time is up. It asks again after a twentieth of the time waited so far. */
    public Uni<Void> until(Uni<Boolean> condition, long waitMs) {
        long began = loop.now();
        return condition
                .emitOn(loop)
                .chain(holds -> {
                    long waited = loop.now() - began;
                    if (holds || released || waited >= waitMs) {
                        return Uni.createFrom().item(false);
                    }
                    long pause = Math.max(SHORTEST_PAUSE_MS, Math.min(waited / 20, LONGEST_PAUSE_MS));
                    return Uni.createFrom()
                            .<Boolean>emitter(again ->
                                    loop.at(began + Math.min(waitMs, waited + pause), () -> again.complete(true)));
                })
                .repeat()
                .whilst(again -> again)
                .onItem()
                .ignoreAsUni();
    }

    /** Emits once every mass cancel that may touch the scope has reached its rows, for work that goes by status. */
    public Uni<Void> massCancelsDone(Scope scope) {
        List<Controls.MassCancel> massCancels = commits.controls().massCancels().stream()
                .filter(cancel -> cancel.scope().overlaps(scope))
                .toList();
        return massCancels.isEmpty()
                ? Uni.createFrom().voidItem()
                : Uni.createFrom()
                        .<Void>emitter(waiter -> {
                            onMassCancels.put(waiter, massCancels);
                            answerMassCancels();
                        })
                        .runSubscriptionOn(loop);
    }

    /** Answers everyone now. Call on the event loop. */
    public void release() {
        released = true;
        byTask.values().forEach(answers -> answers.forEach(Runnable::run));
        answerMassCancels();
    }

    private void onCommit(Commit commit) {
        if (!byTask.isEmpty()) {
            for (Commit.Change change : commit.changes()) {
                if (change.event().status().finished()) {
                    byTask.getOrDefault(change.event().taskId(), Set.of()).forEach(Runnable::run);
                }
            }
        }
        answerMassCancels();
    }

    private void answerMassCancels() {
        for (UniEmitter<? super Void> waiter : List.copyOf(onMassCancels.keySet())) {
            if (onMassCancels.getOrDefault(waiter, List.of()).stream()
                    .noneMatch(commits.controls().massCancels()::contains)) {
                onMassCancels.remove(waiter);
                waiter.complete(null);
            } else if (released) {
                onMassCancels.remove(waiter);
                waiter.fail(new ApiError(503, "Sluice is shutting down."));
            }
        }
    }
}
