package dev.sluice.store.tasks;

import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import jakarta.ws.rs.DELETE;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The tasks of {@link Uploads} that nobody can see yet. While their upload is open they reserve their ids. */
public final class StagedTasks {
    /** {@code replaces} is the number of the finished task that has the id now, or 0. */
    public record Staged(Task task, long upload, long line, long replaces) {}

    private static final int CHUNK = 500;
    private static final int CHUNK_BYTES = 4 << 20;
    private static final String SELECT = "SELECT " + TaskTable.COLUMNS + ", upload, line, replaces FROM staged";
    private static final KeyedStatement<String> BY_ID = KeyedStatement.byName(SELECT + " WHERE id %s");
    private static final BulkStatement<Staged> INSERT = TaskTable.allColumns(Staged::task)
            .number("upload", Staged::upload)
            .number("line", Staged::line)
            .number("replaces", Staged::replaces)
            .insertInto("staged");
    private static final BulkStatement<Staged> DELETE = BulkStatement.<Staged>of()
            .number("upload", Staged::upload)
            .number("seq", row -> row.task().seq())
            .statement("DELETE FROM staged WHERE upload = ? AND seq = ?", """
                    DELETE FROM staged USING unnest(?::bigint[], ?::bigint[]) AS given(old_upload, old_seq)
                    WHERE upload = ANY(ARRAY[old_upload]) AND seq = ANY(ARRAY[old_seq])""");
    private static final KeyedStatement<Long> DELETE_INPUT =
            KeyedStatement.byNumber("DELETE FROM inputs WHERE task %s");

    private StagedTasks() {}

    /** The caller stores their inputs. */
    public static void insert(Sql sql, List<Staged> rows) {
        sql.each(INSERT, rows);
    }

    /** Those of these ids that an open upload has reserved. Any that is published already is added first. */
    public static Map<String, Staged> reserved(Tx tx, List<String> ids) {
        Map<String, Staged> reserved = new HashMap<>();
        if (tx.controls().uploads().isEmpty()) {
            return reserved;
        }
        Uploads.abandoned(tx);
        Map<Long, Staged> published = new TreeMap<>();
        for (Staged row : tx.sql().lookUp(BY_ID, ids, StagedTasks::read)) {
            Uploads.State state = Uploads.stateOf(tx.controls(), row.upload());
            if (state == Uploads.State.OPEN) {
                reserved.put(row.task().spec().id(), row);
            } else if (state == Uploads.State.PUBLISHED) {
                published.put(row.task().seq(), row);
            }
        }
        List<Staged> rows = List.copyOf(published.values());
        add(tx, rows, replacedBy(tx.sql(), rows));
        tx.sql().each(DELETE, rows);
        return reserved;
    }

    /** Whether the upload has a task of the scope left. It may read them all, so it is not for the writer. */
    public static boolean anyIn(Sql sql, long upload, Scope scope) {
        return sql.number(
                        "SELECT 1 FROM staged WHERE upload = ? AND queue = coalesce(?, queue) AND grp = coalesce(?, grp)"
                                + " AND tenant = coalesce(?, tenant) LIMIT 1",
                        upload,
                        scope.queue(),
                        scope.group(),
                        TaskPages.prefixOf(scope))
                > 0;
    }

    /** Returns whether there was anything to add. */
    static boolean addChunk(Tx tx, long upload) {
        List<Staged> rows = next(tx.sql(), upload);
        List<Task> replaced = replacedBy(tx.sql(), rows);
        List<Task> erased = TaskEraser.oneCommitOf(tx.sql(), replaced);
        long firstLeft =
                erased.size() < replaced.size() ? replaced.get(erased.size()).seq() : -1;
        List<Staged> taken =
                rows.stream().takeWhile(row -> row.replaces() != firstLeft).toList();
        add(tx, taken, erased);
        deleteFirst(tx.sql(), taken);
        return !rows.isEmpty();
    }

    /** Returns whether there was anything to delete. */
    static boolean deleteChunk(Sql sql, long upload) {
        List<Staged> rows = next(sql, upload);
        sql.each(DELETE_INPUT, rows.stream().map(row -> row.task().seq()).toList());
        deleteFirst(sql, rows);
        return !rows.isEmpty();
    }

    /** Deletes rows that are the first of their upload. */
    private static void deleteFirst(Sql sql, List<Staged> rows) {
        if (!rows.isEmpty()) {
            Staged last = rows.get(rows.size() - 1);
            sql.update(
                    "DELETE FROM staged WHERE upload = ? AND seq <= ?",
                    last.upload(),
                    last.task().seq());
        }
    }

    private static List<Task> replacedBy(Sql sql, List<Staged> rows) {
        return TaskTable.bySeqs(
                sql, rows.stream().map(Staged::replaces).filter(seq -> seq > 0).toList());
    }

    private static void add(Tx tx, List<Staged> rows, List<Task> replaced) {
        TaskEraser.erase(tx, replaced);
        tx.add(rows.stream()
                .map(Staged::task)
                .map(task -> Task.added(task.seq(), 0, task.spec(), task.next(), tx.now()))
                .toList());
    }

    private static List<Staged> next(Sql sql, long upload) {
        List<Staged> rows =
                sql.list(SELECT + " WHERE upload = ? ORDER BY seq LIMIT ?", StagedTasks::read, upload, CHUNK);
        return Chunks.within(CHUNK_BYTES, rows, row -> row.task().spec().inputBytes());
    }

    private static Staged read(ResultSet row) throws SQLException {
        return new Staged(TaskTable.read(row), row.getLong("upload"), row.getLong("line"), row.getLong("replaces"));
    }
}
