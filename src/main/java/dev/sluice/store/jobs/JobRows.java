package dev.sluice.store.jobs;

import dev.sluice.model.JobNames;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.write.Tx;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The rows of jobs' tables. */
public final class JobRows {
    /** Places rise from 1, with a gap for each row that was erased. {@code cells} is a JSON object. */
    public record Row(long content, long place, long slot, byte[] cells) {}

    /** A row without its cells. */
    public record Entry(long place, long slot, long bytes) {}

    private static final int PAGE = 1000;
    private static final int PAGE_BYTES = 1 << 20;

    private static final BulkStatement<Row> INSERT = BulkStatement.<Row>of()
            .number("content", Row::content)
            .number("place", Row::place)
            .number("slot", Row::slot)
            .bytes("cells", Row::cells)
            .insertInto("job_rows");
    private static final KeyedStatement<Long> BY_SLOT =
            KeyedStatement.byNumber("SELECT content, place, slot, cells FROM job_rows WHERE slot %s");
    private static final KeyedStatement<Long> IN_USE =
            KeyedStatement.byNumber("SELECT slot, content FROM job_rows WHERE slot %s");
    private static final KeyedStatement<Long> DELETE = KeyedStatement.byNumber("DELETE FROM job_rows WHERE slot %s");

    private static final KeyedStatement<String> COMPLETED = KeyedStatement.byName(
            "SELECT task_id, status FROM task_ids JOIN tasks ON seq BETWEEN task AND task WHERE task_id %s");

    private JobRows() {}

    public static void insert(Sql sql, List<Row> rows) {
        sql.each(INSERT, rows);
    }

    /** The next rows, about a megabyte of them, or none at the end. */
    public static List<Entry> after(Sql sql, long content, long place) {
        List<Entry> entries = sql.list(
                "SELECT place, slot, length(cells) FROM job_rows WHERE content = ? AND place > ? ORDER BY place LIMIT ?",
                row -> new Entry(row.getLong(1), row.getLong(2), row.getLong(3)),
                content,
                place,
                PAGE);
        return Chunks.within(PAGE_BYTES, entries, Entry::bytes);
    }

    /** The cells of these rows, by slot. */
    public static Map<Long, byte[]> cells(Sql sql, long content, List<Entry> entries) {
        Map<Long, byte[]> cells = new HashMap<>();
        for (Row row : sql.lookUp(
                BY_SLOT,
                entries.stream().map(Entry::slot).toList(),
                found -> new Row(found.getLong(1), found.getLong(2), found.getLong(3), found.getBytes(4)))) {
            if (row.content() == content) {
                cells.put(row.slot(), row.cells());
            }
        }
        return cells;
    }

    /** Those of these ids of rows' tasks that are completed. It is several times cheaper than reading the tasks. */
    public static Set<String> completed(Sql sql, List<String> ids) {
        Set<String> completed = new HashSet<>();
        sql.lookUp(COMPLETED, ids, row -> row.getInt(2) == Status.COMPLETED.code() && completed.add(row.getString(1)));
        return completed;
    }

    /** Those of these slots that a row of the table has. */
    static Set<Long> slotsIn(Sql sql, long content, List<Long> slots) {
        return sql.lookUp(IN_USE, slots, row -> Map.entry(row.getLong(1), row.getLong(2))).stream()
                .filter(use -> use.getValue() == content)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** Deletes the first rows of a table that was never published. Returns whether there were any. */
    public static boolean deleteChunk(Sql sql, long content) {
        List<Entry> first = after(sql, content, 0);
        deleteFirst(sql, content, first);
        return !first.isEmpty();
    }

    static void deleteFirst(Sql sql, long content, List<Entry> first) {
        if (!first.isEmpty()) {
            sql.run(
                    "DELETE FROM job_rows WHERE content = ? AND place <= ?",
                    content,
                    first.get(first.size() - 1).place());
        }
    }

    /** Whoever erases a job's task means its row, which leaves the table together with its answers. */
    public static void eraseRowsOf(Tx tx, List<Task> tasks) {
        Map<Long, List<Long>> slotsByJob = tasks.stream()
                .filter(task -> task.spec().type() == TaskType.JOB)
                .map(task -> task.spec().id())
                .collect(Collectors.groupingBy(
                        JobNames::jobOf, Collectors.mapping(JobNames::slotOf, Collectors.toList())));
        slotsByJob.forEach((id, slots) -> {
            StoredJob job = JobTable.byId(tx.sql(), id);
            if (job != null) {
                int rows = slotsIn(tx.sql(), job.content(), slots).size();
                JobTable.change(tx, job, "row_count = row_count - ?", rows);
            }
            tx.sql().each(DELETE, slots);
            JobAnswers.delete(tx.sql(), slots);
        });
    }
}
