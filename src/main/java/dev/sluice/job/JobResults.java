package dev.sluice.job;

import dev.sluice.model.Task;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.jobs.JobRows.Entry;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads a job's rows with their results, in the table's order.
 *
 * @param job as it was when the reading began
 * @param status null for all rows
 */
public record JobResults(StoredJob job, @Nullable String status) {
    /** {@code cursor} is where the next page begins. */
    public record Page(List<RowResult> rows, long cursor, boolean more) {}

    /** About what a row takes without its cells and outputs. */
    private static final long ROW_BYTES = 400;

    private record Found(Entry row, @Nullable Task task, long bytes) {}

    /** Ends early once it holds {@code pageBytes}. {@code require} is told the size before anything large is loaded. */
    public Page page(Sql sql, Controls controls, long after, int limit, long pageBytes, LongConsumer require) {
        StoredJob now = JobTable.byId(sql, job.id());
        if (now == null || now.content() != job.content() || now.plan() != job.plan()) {
            throw new ApiError(409, "The job was changed while its results were being read.");
        }
        List<Found> found = new ArrayList<>();
        long bytes = 0;
        for (long place = after; found.size() <= limit && (bytes < pageBytes || found.size() < 2); ) {
            List<Entry> rows = JobRows.after(sql, job.content(), place);
            if (rows.isEmpty()) {
                return load(sql, found, after, limit, pageBytes, false, require);
            }
            for (Found row : wanted(sql, controls, now, rows)) {
                found.add(row);
                bytes += row.bytes();
            }
            place = rows.get(rows.size() - 1).place();
        }
        return load(sql, found, after, limit, pageBytes, true, require);
    }

    private List<Found> wanted(Sql sql, Controls controls, StoredJob now, List<Entry> rows) {
        Map<String, Task> tasks = now.staleTasks()
                ? Map.of()
                : TaskTable.byIds(sql, rows.stream().map(this::taskId).toList());
        ToLongFunction<Task> size = Bodies.sizes(sql, List.copyOf(tasks.values()));
        List<Found> wanted = new ArrayList<>();
        for (Entry row : rows) {
            Task stored = tasks.get(taskId(row));
            Task task = stored == null ? null : controls.effective(stored);
            if (status == null || status.equals(RowResult.statusOf(task))) {
                wanted.add(new Found(row, task, ROW_BYTES + row.bytes() + (task == null ? 0 : size.applyAsLong(task))));
            }
        }
        return wanted;
    }

    private String taskId(Entry row) {
        return job.taskId(row.slot());
    }

    private Page load(
            Sql sql, List<Found> found, long after, int limit, long pageBytes, boolean unread, LongConsumer require) {
        List<Found> shown = Chunks.within(pageBytes, found.subList(0, Math.min(limit, found.size())), Found::bytes);
        require.accept(shown.stream().mapToLong(Found::bytes).sum());
        Map<Long, byte[]> cells =
                JobRows.cells(sql, job.content(), shown.stream().map(Found::row).toList());
        Map<Long, Bodies.Result> outputs = Bodies.results(
                sql,
                shown.stream()
                        .map(Found::task)
                        .filter(Objects::nonNull)
                        .map(Task::seq)
                        .toList());
        List<RowResult> rows = new ArrayList<>(shown.size());
        for (Found each : shown) {
            Task task = each.task();
            Bodies.Result result = task == null ? null : outputs.get(task.seq());
            rows.add(RowResult.of(
                    Objects.requireNonNull(cells.get(each.row().slot())), result == null ? null : result.body(), task));
        }
        long cursor =
                shown.isEmpty() ? after : shown.get(shown.size() - 1).row().place();
        return new Page(rows, cursor, unread || shown.size() < found.size());
    }
}
