package dev.sluice.store.notes;

import dev.sluice.model.Status;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;

/** The notes of digests that belong to a collection. A note lasts as long as its task. */
public final class NoteTable {
    /** Notes whose vectors can be compared. */
    public record Space(String collection, String model, int dimensions) {}

    /** A note's vector. It is not {@code standing} while its task is failed or cancelled, which a retry may undo. */
    public record Point(long task, boolean standing, float[] vector) {}

    public record Gist(long task, String taskId, String text) {}

    private static final KeyedStatement<Long> POINTS = KeyedStatement.byNumber(
            "SELECT task, status, vector FROM notes JOIN tasks ON seq BETWEEN task AND task WHERE task %s");
    private static final KeyedStatement<Long> GISTS = KeyedStatement.byNumber(
            "SELECT task, tasks.id, gist FROM notes JOIN tasks ON seq BETWEEN task AND task WHERE task %s");

    private NoteTable() {}

    /** Does nothing if the task has its note already, or has been erased meanwhile. */
    public static void add(Sql sql, long task, Space space, String gist, float[] vector) {
        int added = sql.update(
                "INSERT INTO notes (task, vector, gist) SELECT seq, ?, ? FROM tasks WHERE seq = ?"
                        + " ON CONFLICT (task) DO NOTHING",
                bytes(vector),
                Sql.quote(gist),
                task);
        if (added > 0) {
            CellTable.addLoose(sql, space, task);
        }
    }

    /** The vectors of those tasks that still exist, in no promised order. */
    public static List<Point> points(Sql sql, List<Long> tasks) {
        return sql.lookUp(POINTS, tasks, row -> {
            Status status = Status.ofCode(row.getInt(2));
            return new Point(
                    row.getLong(1), status != Status.FAILED && status != Status.CANCELLED, floats(row.getBytes(3)));
        });
    }

    /** The notes of those tasks that still exist, in no promised order. */
    public static List<Gist> gists(Sql sql, List<Long> tasks) {
        return sql.lookUp(
                GISTS,
                tasks,
                row -> new Gist(
                        row.getLong(1), row.getString(2), Objects.requireNonNull(Sql.unquote(row.getString(3)))));
    }

    static byte[] bytes(float[] vector) {
        ByteBuffer bytes = ByteBuffer.allocate(vector.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(vector);
        return bytes.array();
    }

    static float[] floats(byte[] bytes) {
        float[] vector = new float[bytes.length / Float.BYTES];
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(vector);
        return vector;
    }
}
