package dev.sluice.api;

import dev.sluice.store.Bodies;
import dev.sluice.store.Controls;
import dev.sluice.store.Outbox;
import dev.sluice.store.Sql;
import dev.sluice.store.Store;
import dev.sluice.store.TaskPages;
import dev.sluice.store.TaskPages.Order;
import dev.sluice.store.TaskTable;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scope;
import dev.sluice.task.Status;
import dev.sluice.task.Task;
import dev.sluice.tracker.TaskView;
import dev.sluice.tracker.Tracker;
import dev.sluice.tracker.Waiters;
import dev.sluice.tracker.Waits;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/** Reads tasks as callers see them. */
@Singleton
final class TaskReader {
    /** A page with bodies ends early once it holds this much. */
    private static final int PAGE_BYTES = 4 << 20;

    /** Which tasks, in which order, and whether with their inputs and results. */
    record Listing(Scope scope, List<Status> statuses, Order order, boolean bodies) {}

    /** {@code cursor} is where the next page begins, and {@code more} whether that page may hold anything yet. */
    record Page(List<TaskView> tasks, long cursor, boolean more) {}

    private final Store store;
    private final Tracker tracker;
    private final Waiters waiters;

    TaskReader(Store store, Tracker tracker, Waiters waiters) {
        this.store = store;
        this.tracker = tracker;
        this.waiters = waiters;
    }

    /** The task as soon as it is finished, or as it stands after the wait. */
    Uni<TaskView> await(String id, long waitMs) {
        Uni<TaskView> read = Uni.createFrom().deferred(() -> {
            Controls controls = store.controls();
            return tracker.query((sql, waits) ->
                    summary(sql, controls.effective(require(sql, id)), waits).withBodies(sql));
        });
        return waiters.untilFinished(
                id, waitMs, read, view -> view.task().status().finished());
    }

    static Task require(Sql sql, String id) {
        Task task = TaskTable.byId(sql, id);
        if (task == null) {
            throw Refusal.noSuchTask(id);
        }
        return task;
    }

    /** A row that was just written, with its bodies. */
    Uni<TaskView> of(Task task) {
        return tracker.query((sql, waits) -> summary(sql, task, waits).withBodies(sql));
    }

    Uni<Page> page(Listing listing, long after, int limit) {
        // A filter on status needs rows that a mass cancel has already reached.
        Uni<Void> settled = listing.statuses().equals(Status.ALL)
                ? Uni.createFrom().voidItem()
                : waiters.sweepsDone(listing.scope());
        return settled.chain(() -> {
            Controls controls = store.controls();
            return tracker.query((sql, waits) -> {
                List<Task> rows =
                        TaskPages.page(sql, listing.scope(), listing.statuses(), listing.order(), after, limit + 1);
                List<Task> asked = rows.subList(0, Math.min(limit, rows.size()));
                List<Task> shown = listing.bodies() ? Bodies.within(sql, PAGE_BYTES, asked) : asked;
                List<TaskView> summaries = shown.stream()
                        .map(row -> summary(sql, controls.effective(row), waits))
                        .toList();
                return new Page(
                        listing.bodies() ? TaskView.withBodies(sql, summaries) : summaries,
                        shown.isEmpty() ? after : listing.order().cursorOf(shown.get(shown.size() - 1)),
                        shown.size() < rows.size());
            });
        });
    }

    private TaskView summary(Sql sql, Task task, Waits waits) {
        return new TaskView(task, null, null, waits.of(task, store.engine().now()), Outbox.of(sql, task));
    }
}
