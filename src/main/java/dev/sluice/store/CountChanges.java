package dev.sluice.store;

import dev.sluice.store.CountTable.Run;
import dev.sluice.task.Counts;
import dev.sluice.task.Status;
import dev.sluice.task.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One transaction's changes to the counts of groups and of runs, summed so that each row is written once. */
final class CountChanges {
    record Key(String group, String queue) {}

    private final Sql sql;
    private final long eventBefore;
    private final long now;
    private final Map<Key, Counts> groups = new HashMap<>();
    private final Map<String, Run> runs = new HashMap<>();

    CountChanges(Sql sql, long eventBefore, long now) {
        this.sql = sql;
        this.eventBefore = eventBefore;
        this.now = now;
    }

    void enter(Task task) {
        add(keyOf(task), task.status(), 1, Long.MAX_VALUE);
    }

    void leave(Task task) {
        add(keyOf(task), task.status(), -1, task.status().finished() ? task.version() : Long.MAX_VALUE);
    }

    /** Notes an event that changes no count. */
    void touch(Task task) {
        groups.putIfAbsent(keyOf(task), Counts.NONE);
    }

    /** Counts a group's queued tasks as cancelled. */
    void sweep(Key key, long tasks) {
        add(key, Status.QUEUED, -tasks, Long.MAX_VALUE);
        add(key, Status.CANCELLED, tasks, Long.MAX_VALUE);
    }

    private static Key keyOf(Task task) {
        return new Key(task.spec().group(), task.spec().queue());
    }

    private void add(Key key, Status status, long tasks, long finishedInEvent) {
        groups.put(key, groups.getOrDefault(key, Counts.NONE).plus(status, tasks));
        addToRun(key.queue(), status, tasks, finishedInEvent);
        addToRun(CountTable.ALL_QUEUES, status, tasks, finishedInEvent);
    }

    private void addToRun(String queue, Status status, long tasks, long finishedInEvent) {
        Run run = runs.computeIfAbsent(queue, name -> CountTable.run(sql, name, now, eventBefore));
        // A task that finished in an earlier run is not among this one's.
        Counts counts = run.counts().plus(status, tasks);
        // Nor is one that a sweep counted in an earlier run and reached only in this one.
        if (finishedInEvent > run.afterEvent() && counts.cancelled() >= 0) {
            long idleSince = counts.active() > 0 ? 0 : run.idleSince() > 0 ? run.idleSince() : now;
            runs.put(queue, new Run(queue, counts, run.afterEvent(), idleSince));
        }
    }

    /** Writes the changes so far. */
    void write(long lastEvent) {
        List<CountTable.Delta> deltas = new ArrayList<>();
        groups.forEach((key, counts) -> deltas.add(new CountTable.Delta(key, counts, eventBefore + 1, lastEvent)));
        CountTable.add(sql, deltas);
        CountTable.saveRuns(sql, List.copyOf(runs.values()));
        groups.clear();
        runs.clear();
    }
}
