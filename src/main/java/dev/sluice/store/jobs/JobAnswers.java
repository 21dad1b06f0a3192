package dev.sluice.store.jobs;

import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.write.Tx;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The answers that jobs have paid for. Each belongs to one row at a time, so rows that ask the same are each answered,
 * and erasing a row erases no other's answer.
 */
public final class JobAnswers {
    /** One request of one row. */
    public record RowRequest(long job, long slot, String request) {}

    public record Answer(RowRequest key, byte[] body) {}

    private record Size(long slot, String request, long bytes) {}

    private static final int CHUNK = 1000;
    private static final int CHUNK_BYTES = 2 << 20;

    private static final BulkStatement<Answer> INSERT = BulkStatement.<Answer>of()
            .number("job", answer -> answer.key().job())
            .number("slot", answer -> answer.key().slot())
            .text("request", answer -> answer.key().request())
            .bytes("body", Answer::body)
            .insertInto("job_answers", "ON CONFLICT DO NOTHING");
    private static final KeyedStatement<Long> SPARE_SLOTS =
            KeyedStatement.byNumber("UPDATE job_answers SET spare = 1 WHERE slot %s");
    private static final KeyedStatement<Long> DELETE_SLOTS =
            KeyedStatement.byNumber("DELETE FROM job_answers WHERE slot %s");

    private static final KeyedStatement<Long> HOLDERS =
            KeyedStatement.byNumber("SELECT DISTINCT slot FROM job_answers WHERE slot %s");

    private JobAnswers() {}

    public static void insert(Sql sql, List<Answer> answers) {
        sql.each(INSERT, answers);
    }

    /** The requests whose answers the row holds. */
    public static List<String> heldBy(Sql sql, long slot) {
        return sql.list("SELECT request FROM job_answers WHERE slot = ? AND spare = 0", row -> row.getString(1), slot);
    }

    public static byte @Nullable [] held(Sql sql, RowRequest key) {
        return sql.first(
                "SELECT body FROM job_answers WHERE slot = ? AND request = ? AND spare = 0",
                row -> row.getBytes(1),
                key.slot(),
                key.request());
    }

    private static byte @Nullable [] body(Sql sql, RowRequest key) {
        return sql.first(
                "SELECT body FROM job_answers WHERE slot = ? AND request = ?",
                row -> row.getBytes(1),
                key.slot(),
                key.request());
    }

    /** The slot that last held a spare answer to this request, or 0. */
    public static long spareFor(Sql sql, RowRequest key) {
        return sql.number(
                "SELECT slot FROM job_answers WHERE job = ? AND request = ? AND spare = 1 ORDER BY slot LIMIT 1",
                key.job(),
                key.request());
    }

    /** Those of these slots that have any answer. */
    public static Set<Long> holders(Sql sql, List<Long> slots) {
        return Set.copyOf(sql.lookUp(HOLDERS, slots, row -> row.getLong(1)));
    }

    public static boolean anySpare(Sql sql, long job) {
        return sql.number("SELECT slot FROM job_answers WHERE job = ? AND spare = 1 ORDER BY request LIMIT 1", job)
                != 0;
    }

    /** The spare answer to this request that is left after so many have been taken. It takes none. */
    public static byte @Nullable [] spare(Sql sql, RowRequest key, int taken) {
        return sql.first(
                "SELECT body FROM job_answers WHERE job = ? AND request = ? AND spare = 1 ORDER BY slot LIMIT 1 OFFSET ?",
                row -> row.getBytes(1),
                key.job(),
                key.request(),
                taken);
    }

    /** Gives the row a spare answer, its own if there is one. Returns it, or null if none is left. */
    public static byte @Nullable [] takeSpare(Sql sql, RowRequest key) {
        byte[] own = body(sql, key);
        // The row may have been cancelled and erased since it asked.
        int taken = sql.update(
                "UPDATE job_answers SET spare = 0, slot = ? WHERE slot = ? AND request = ?"
                        + " AND EXISTS (SELECT 1 FROM job_rows WHERE job_rows.slot = ?)",
                key.slot(),
                own != null ? key.slot() : spareFor(sql, key),
                key.request(),
                key.slot());
        return own != null || taken == 0 ? own : body(sql, key);
    }

    public static void makeSpare(Sql sql, RowRequest key) {
        sql.run("UPDATE job_answers SET spare = 1 WHERE slot = ? AND request = ?", key.slot(), key.request());
    }

    static void makeSpare(Sql sql, List<Long> slots) {
        sql.each(SPARE_SLOTS, slots);
    }

    static void delete(Sql sql, List<Long> slots) {
        sql.each(DELETE_SLOTS, slots);
    }

    /** Deletes some of a job's spare answers. Returns whether there were any. */
    static boolean deleteSpares(Tx tx, long job) {
        List<Size> found = tx.sql()
                .list(
                        "SELECT slot, request, length(body) FROM job_answers WHERE job = ? AND spare = 1"
                                + " ORDER BY request, slot LIMIT ?",
                        row -> new Size(row.getLong(1), row.getString(2), row.getLong(3)),
                        job,
                        CHUNK);
        if (found.isEmpty()) {
            return false;
        }
        Size last = found.get(Chunks.within(CHUNK_BYTES, found, Size::bytes).size() - 1);
        tx.sql()
                .run(
                        "DELETE FROM job_answers WHERE job = ? AND spare = 1 AND (request, slot) <= (?, ?)",
                        job,
                        last.request(),
                        last.slot());
        tx.erasedText();
        return true;
    }
}
