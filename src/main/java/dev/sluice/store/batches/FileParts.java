package dev.sluice.store.batches;

import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskTable;
import java.util.List;
import java.util.Set;

/** The bytes of files. A file's content has the id of the upload that wrote it. */
public final class FileParts {
    /** Places rise from 1, with gaps. {@code task} is the task whose line this is, or 0. */
    public record Part(long content, long place, long task, byte[] body) {}

    private record Size(long place, long bytes) {}

    private static final int PAGE = 500;
    private static final int PAGE_BYTES = 1 << 20;
    private static final BulkStatement<Part> INSERT = BulkStatement.<Part>of()
            .number("content", Part::content)
            .number("place", Part::place)
            .number("task", Part::task)
            .bytes("body", Part::body)
            .insertInto("file_parts");

    private FileParts() {}

    /** Leaves out the line of a task that was erased since it was read. */
    public static void insert(Sql sql, List<Part> parts) {
        List<Long> tasks =
                parts.stream().map(Part::task).filter(task -> task > 0).toList();
        Set<Long> living = TaskTable.existing(sql, tasks);
        sql.each(
                INSERT,
                parts.stream()
                        .filter(part -> part.task() == 0 || living.contains(part.task()))
                        .toList());
    }

    /** The next parts, about a megabyte of them, or none at the end. */
    public static List<Part> after(Sql sql, long content, long place) {
        return sql.list(
                "SELECT place, task, body FROM file_parts WHERE content = ? AND place > ? AND place <= ? ORDER BY place",
                row -> new Part(content, row.getLong(1), row.getLong(2), row.getBytes(3)),
                content,
                place,
                endOfPage(sql, content, place));
    }

    /** Returns whether there was anything to delete. */
    public static boolean deleteChunk(Sql sql, long content) {
        return sql.update(
                        "DELETE FROM file_parts WHERE content = ? AND place <= ?", content, endOfPage(sql, content, 0))
                > 0;
    }

    private static long endOfPage(Sql sql, long content, long after) {
        List<Size> sizes = sql.list(
                "SELECT place, length(body) FROM file_parts WHERE content = ? AND place > ? ORDER BY place LIMIT ?",
                row -> new Size(row.getLong(1), row.getLong(2)),
                content,
                after,
                PAGE);
        List<Size> page = Chunks.within(PAGE_BYTES, sizes, Size::bytes);
        return page.isEmpty() ? after : page.get(page.size() - 1).place();
    }
}
