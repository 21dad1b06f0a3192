package dev.sluice.web.api;

import dev.sluice.model.FinishReason;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.Outbox;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.TaskBodies;
import dev.sluice.tracker.TaskView;
import dev.sluice.tracker.Tracker;
import dev.sluice.tracker.Waiters;
import dev.sluice.tracker.Waits;
import dev.sluice.web.http.ResponseMemory;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Reads tasks as callers see them. */
@Singleton
final class TaskReader {
    /**
     * Which tasks, in which order, and whether with their inputs and results. With those, a page ends early once it
     * holds {@code pageBytes}.
     */
    record Listing(
            Scope scope,
            List<Status> statuses,
            List<FinishReason> finishReasons,
            Order order,
            boolean bodies,
            boolean oneLineEach,
            int pageBytes) {}

    /** {@code cursor} is where the next page begins, and {@code more} whether that page may hold anything yet. */
    record Page(List<TaskView> tasks, long cursor, boolean more) {}

    /** About what a task takes without its input and result. */
    private static final long SUMMARY_BYTES = 600;

    private final Store store;
    private final Scheduler loop;
    private final Tracker tracker;
    private final Waiters waiters;

    TaskReader(Store store, Scheduler loop, Tracker tracker, Waiters waiters) {
        this.store = store;
        this.loop = loop;
        this.tracker = tracker;
        this.waiters = waiters;
    }

    /** The task as soon as it is finished, or as it stands after the wait. */
    Uni<TaskView> await(String id, long waitMs, ResponseMemory memory) {
        return await(id, waitMs, true, memory);
    }

    Uni<TaskView> await(String id, long waitMs, boolean bodies, ResponseMemory memory) {
        Uni<TaskView> read = memory.read(Uni.createFrom().deferred(() -> {
            Controls controls = store.controls();
            return tracker.query((sql, waits) -> {
                Task task = controls.effective(require(sql, id));
                return bodies ? whole(sql, task, waits, memory) : view(sql, task, TaskBodies.NONE, waits);
            });
        }));
        if (waitMs == 0) {
            return read;
        }
        Uni<Boolean> finished = Uni.createFrom().deferred(() -> {
            Controls controls = store.controls();
            return store.query(
                    sql -> controls.effective(require(sql, id)).status().finished());
        });
        return waiters.untilFinished(id, waitMs, finished).chain(() -> read);
    }

    static Task require(Sql sql, String id) {
        Task task = TaskTable.byId(sql, id);
        if (task == null) {
            throw ApiError.noSuchTask(id);
        }
        return task;
    }

    /** A row that was just written, with its bodies. */
    Uni<TaskView> of(Task task, ResponseMemory memory) {
        return memory.read(tracker.query((sql, waits) -> whole(sql, task, waits, memory)));
    }

    Uni<Page> page(Listing listing, long after, int limit, ResponseMemory memory) {
        // A filter on status needs rows that a mass cancel has already reached.
        Uni<Void> settled = listing.statuses().equals(Status.ALL)
                ? Uni.createFrom().voidItem()
                : waiters.massCancelsDone(listing.scope());
        Uni<Page> read = Uni.createFrom().deferred(() -> {
            Controls controls = store.controls();
            return tracker.query((sql, waits) -> {
                List<Task> rows = TaskPages.page(
                        sql,
                        listing.scope(),
                        listing.statuses(),
                        listing.finishReasons(),
                        listing.order(),
                        after,
                        limit + 1);
                List<Task> asked = rows.subList(0, Math.min(limit, rows.size()));
                List<Task> shown = loadable(sql, asked, listing, memory);
                Function<Task, TaskBodies> stored =
                        listing.bodies() ? TaskBodies.load(sql, shown) : row -> TaskBodies.NONE;
                Function<Task, TaskBodies> bodies =
                        listing.oneLineEach() ? stored.andThen(TaskBodies::onOneLine) : stored;
                return new Page(
                        shown.stream()
                                .map(row -> view(sql, controls.effective(row), bodies.apply(row), waits))
                                .toList(),
                        shown.isEmpty() ? after : listing.order().cursorOf(shown.get(shown.size() - 1)),
                        shown.size() < rows.size());
            });
        });
        return settled.chain(() -> memory.read(read));
    }

    private static List<Task> loadable(Sql sql, List<Task> tasks, Listing listing, ResponseMemory memory) {
        ToLongFunction<Task> size = listing.bodies() ? Bodies.sizes(sql, tasks) : task -> 0;
        List<Task> page = Chunks.within(listing.pageBytes(), tasks, size);
        memory.require(page.stream().mapToLong(size).sum() + SUMMARY_BYTES * page.size());
        return page;
    }

    private TaskView whole(Sql sql, Task task, Waits waits, ResponseMemory memory) {
        memory.require(Bodies.sizes(sql, List.of(task)).applyAsLong(task));
        return view(sql, task, TaskBodies.load(sql, task), waits);
    }

    private TaskView view(Sql sql, Task task, TaskBodies bodies, Waits waits) {
        return TaskView.of(task, bodies, waits.of(task, loop.now()), Outbox.of(sql, task));
    }
}
