package dev.sluice.store;

import dev.sluice.task.Status;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** The notes of digests that belong to a collection. A note lasts as long as its task. */
public final class NoteTable {
    /** Notes whose vectors can be compared. */
    public record Space(String collection, String model, int dimensions) {}

    /** A note's vector. It is not {@code standing} while its task is failed or cancelled, which a retry may undo. */
    public record Point(long id, long task, boolean standing, float[] vector) {}

    public record Gist(long task, String taskId, String text) {}

    private static final String POINTS =
            "SELECT notes.id, task, status, vector FROM notes JOIN tasks ON tasks.seq = notes.task";
    private static final String IN_SPACE = " WHERE collection = ? AND notes.model = ? AND dimensions = ?";

    private static final Bulk<Long> POINT_BY_ID = Bulk.byNumber(POINTS + " WHERE notes.id = :key");
    private static final Bulk<Long> GIST_BY_TASK = Bulk.byNumber(
            "SELECT task, tasks.id, gist FROM notes JOIN tasks ON tasks.seq = notes.task WHERE task = :key");

    private NoteTable() {}

    /** Does nothing if the task has its note already, or has been erased meanwhile. */
    public static void add(Tx tx, long task, Space space, String gist, float[] vector) {
        ByteBuffer bytes = ByteBuffer.allocate(vector.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(vector);
        tx.sql().update("UPDATE notes_head SET last_id = last_id + 1");
        tx.sql()
                .update(
                        """
                INSERT INTO notes (id, task, collection, model, dimensions, gist, vector)
                SELECT last_id, seq, ?, ?, ?, ?, ? FROM notes_head, tasks WHERE seq = ?
                ON CONFLICT (task) DO NOTHING""",
                        space.collection(),
                        space.model(),
                        space.dimensions(),
                        Sql.quote(gist),
                        bytes.array(),
                        task);
    }

    /** The next notes of a space, in the order of their ids. */
    public static List<Point> after(Sql sql, Space space, long id, int limit) {
        return sql.list(
                POINTS + IN_SPACE + " AND notes.id > ? ORDER BY notes.id LIMIT ?",
                NoteTable::point,
                space.collection(),
                space.model(),
                space.dimensions(),
                id,
                limit);
    }

    public static List<Point> points(Sql sql, List<Long> ids) {
        return sql.lookUp(POINT_BY_ID, ids, NoteTable::point);
    }

    /** The notes of those tasks that still exist, in no promised order. */
    public static List<Gist> gists(Sql sql, List<Long> tasks) {
        return sql.lookUp(
                GIST_BY_TASK,
                tasks,
                row -> new Gist(
                        row.getLong(1), row.getString(2), Objects.requireNonNull(Sql.unquote(row.getString(3)))));
    }

    public static long countThrough(Sql sql, Space space, long id) {
        return sql.number(
                "SELECT count(*) FROM notes" + IN_SPACE + " AND id <= ?",
                space.collection(),
                space.model(),
                space.dimensions(),
                id);
    }

    /** A space's ids in rising order. */
    public static long[] idsThrough(Sql sql, Space space, long id) {
        List<Long> ids = sql.list(
                "SELECT id FROM notes" + IN_SPACE + " AND id <= ? ORDER BY id",
                row -> row.getLong(1),
                space.collection(),
                space.model(),
                space.dimensions(),
                id);
        return ids.stream().mapToLong(Long::longValue).toArray();
    }

    private static Point point(ResultSet row) throws SQLException {
        Status status = Status.ofCode(row.getInt(3));
        byte[] bytes = row.getBytes(4);
        float[] vector = new float[bytes.length / Float.BYTES];
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(vector);
        return new Point(row.getLong(1), row.getLong(2), status != Status.FAILED && status != Status.CANCELLED, vector);
    }
}
