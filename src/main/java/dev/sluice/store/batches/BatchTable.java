package dev.sluice.store.batches;

import dev.sluice.model.NumberedIds;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.Waiting;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.MassCancels;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Batches' rows. A change that leaves the dispatcher something to do changes the controls, which wakes it. */
public final class BatchTable {
    private static final String SELECT = """
            SELECT id, type, input_file, completion_window, metadata, key_name, keep_ms, created_at, expires_at, upload,
              total, started_at, cancelled_at, expired_at, finalizing_at, through_event, finished_at, errors,
              output_file, error_file, completed, failed, token_usage, traceparent, model
            FROM batches""";
    private static final String RUNNING =
            " WHERE finished_at = 0 AND cancelled_at = 0 AND expired_at = 0 AND finalizing_at = 0";

    private static final String UNFINISHED_AND_RIPE = """
            finished_at = 0 AND (started_at = 0 OR finalizing_at > 0
              OR NOT EXISTS (SELECT 1 FROM counts WHERE grp = batches.id AND queued + processing > 0)
              AND (cancelled_at + expired_at = 0 OR NOT EXISTS (SELECT 1 FROM remote_lines WHERE batch >= 0 AND grp = batches.id))
                AND NOT EXISTS (SELECT 1 FROM uploads WHERE uploads.id = batches.upload))""";
    /** Ends a query for the batches that have yet to read the file whose id follows. */
    static final String YET_TO_READ = "FROM batches WHERE started_at = 0 AND finished_at = 0 AND input_file = ";

    private static final KeyedStatement<String> EXISTING = KeyedStatement.byName("SELECT id FROM batches WHERE id %s");

    private BatchTable() {}

    public static StoredBatch create(Tx tx, StoredBatch.Spec spec, long windowMs) {
        Tenant tenant = Tenant.of(spec.keyName());
        tx.controls().tenants().require(tenant).requireQueue(QueueSettings.BULK);
        long seq = tx.nextSeq();
        String id = tenant.stored(NumberedIds.BATCH.create(seq));
        tx.sql()
                .update(
                        """
                        INSERT INTO batches (seq, id, type, input_file, completion_window, metadata, key_name, keep_ms,
                          traceparent, created_at, expires_at, model) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                        seq,
                        id,
                        spec.type().wireName(),
                        spec.inputFile(),
                        spec.window(),
                        spec.metadata(),
                        spec.keyName(),
                        spec.keepMs(),
                        spec.traceparent(),
                        tx.now(),
                        tx.now() + windowMs,
                        spec.model());
        tx.controlsChanged();
        return require(tx.sql(), id);
    }

    public static StoredBatch require(Sql sql, String id) {
        StoredBatch batch = NumberedIds.BATCH.matches(id) ? find(sql, id) : null;
        if (batch == null) {
            throw new ApiError(404, "There is no batch with the id \"" + id + "\".");
        }
        return batch;
    }

    static @Nullable StoredBatch find(Sql sql, String id) {
        return sql.first(SELECT + " WHERE id = ?", BatchTable::read, id);
    }

    /** Newest first. */
    public static List<StoredBatch> page(Sql sql, Tenant tenant, long before, int limit) {
        return sql.list(
                SELECT + " WHERE id > ? AND id < ? ORDER BY id DESC LIMIT ?",
                BatchTable::read,
                NumberedIds.BATCH.bound(tenant, 0),
                NumberedIds.BATCH.bound(tenant, before),
                limit);
    }

    /**
     * The batches whose input is yet to be read, whose tasks have all finished, whose result files were begun, or whose
     * tasks are to be erased.
     */
    public static List<StoredBatch> ripe(Sql sql) {
        return sql.list(
                SELECT + " WHERE erasing = 1 UNION ALL " + SELECT + " WHERE " + UNFINISHED_AND_RIPE, BatchTable::read);
    }

    /** This batch, if it is among those. */
    public static List<StoredBatch> ripe(Sql sql, String id) {
        return sql.list(
                SELECT + " WHERE id = ? AND (erasing = 1 OR " + UNFINISHED_AND_RIPE + ")", BatchTable::read, id);
    }

    /** By unfinished batch, how many of its tasks are unfinished. */
    public static Map<String, Long> activeTasks(Sql sql) {
        return sql
                .list(
                        "SELECT id, (SELECT sum(queued + processing) FROM counts WHERE grp = batches.id)"
                                + " FROM batches WHERE finished_at = 0",
                        row -> Map.entry(row.getString(1), row.getLong(2)))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    public static List<StoredBatch> overdue(Sql sql, long now, int limit) {
        return sql.list(SELECT + RUNNING + " AND expires_at <= ? LIMIT ?", BatchTable::read, now, limit);
    }

    public static long nextExpiry(Sql sql) {
        long next = sql.number("SELECT min(expires_at) FROM batches" + RUNNING);
        return next == 0 ? Waiting.INDEFINITELY : next;
    }

    /** The batches that were cancelled or have expired, and wait for their requests in flight. */
    public static Set<String> stopping(Sql sql) {
        return Set.copyOf(sql.list(
                "SELECT id FROM batches WHERE finished_at = 0 AND cancelled_at + expired_at > 0",
                row -> row.getString(1)));
    }

    /** Takes over the reading of the input file from whoever began it before, unless they have finished. */
    public static boolean stageIn(Tx tx, String id, long upload) {
        StoredBatch batch = require(tx.sql(), id);
        Uploads.discard(tx, batch.upload());
        return tx.sql()
                        .update(
                                "UPDATE batches SET upload = ? WHERE id = ? AND started_at + finished_at = 0",
                                upload,
                                id)
                > 0;
    }

    public static void start(Tx tx, String id, long total) {
        tx.sql().update("UPDATE batches SET started_at = ?, total = ? WHERE id = ?", tx.now(), total, id);
    }

    public static void fail(Tx tx, String id, byte[] errors) {
        tx.sql().update("UPDATE batches SET finished_at = ?, errors = ? WHERE id = ?", tx.now(), errors, id);
        BatchErasure.eraseMetadataIfBare(tx.sql(), id);
        tx.controlsChanged();
    }

    public static void cancel(Tx tx, StoredBatch batch) {
        stop(tx, batch, "cancelled_at");
    }

    /** Cancels the batches whose tasks will be in the scope once their input files are read, and returns how many. */
    public static int cancelValidating(Tx tx, Scope scope) {
        List<StoredBatch> reached = tx.sql().list(SELECT + RUNNING + " AND started_at = 0", BatchTable::read);
        reached.removeIf(batch -> !scope.covers(QueueSettings.BULK, batch.id()));
        reached.forEach(batch -> cancel(tx, batch));
        return reached.size();
    }

    public static void expire(Tx tx, StoredBatch batch) {
        stop(tx, batch, "expired_at");
    }

    private static void stop(Tx tx, StoredBatch batch, String timeColumn) {
        tx.sql().update("UPDATE batches SET " + timeColumn + " = ? WHERE id = ?", tx.now(), batch.id());
        tx.controlsChanged();
        MassCancels.begin(tx, batch.tasks());
    }

    public static void extend(Tx tx, String id, long expiresAt) {
        tx.sql().update("UPDATE batches SET expires_at = ? WHERE id = ?", expiresAt, id);
    }

    /** Marks the result files as being written, or with the time 0 as no longer. */
    public static StoredBatch finalizing(Tx tx, String id, long since) {
        tx.sql()
                .update(
                        "UPDATE batches SET finalizing_at = ?, through_event = ? WHERE id = ? AND finished_at = 0",
                        since,
                        tx.lastEvent(),
                        id);
        return require(tx.sql(), id);
    }

    public static void finish(Tx tx, String id, StoredBatch.Results results) {
        tx.sql()
                .update(
                        "UPDATE batches SET finished_at = ?, output_file = ?, error_file = ?, completed = ?, failed = ?,"
                                + " token_usage = ? WHERE id = ?",
                        tx.now(),
                        results.outputFile(),
                        results.errorFile(),
                        results.completed(),
                        results.failed(),
                        results.usage(),
                        id);
        tx.controlsChanged();
    }

    /** Those of these groups that are batches. */
    public static Set<String> among(Sql sql, List<String> groups) {
        return Set.copyOf(sql.lookUp(EXISTING, groups, row -> row.getString(1)));
    }

    static int deleteFinishedBefore(Sql sql, long time, int limit) {
        return sql.update(
                "DELETE FROM batches WHERE seq IN"
                        + " (SELECT seq FROM batches WHERE finished_at > 0 AND finished_at < ? LIMIT ?)",
                time,
                limit);
    }

    private static StoredBatch read(ResultSet row) throws SQLException {
        return new StoredBatch(
                row.getString(1),
                new StoredBatch.Spec(
                        TaskType.named(row.getString(2)),
                        row.getString(25),
                        row.getString(3),
                        row.getString(4),
                        row.getBytes(5),
                        row.getString(6),
                        row.getLong(7),
                        row.getString(24)),
                row.getLong(8),
                row.getLong(9),
                row.getLong(10),
                row.getLong(11),
                row.getLong(12),
                row.getLong(13),
                row.getLong(14),
                row.getLong(15),
                row.getLong(16),
                row.getLong(17),
                row.getBytes(18),
                new StoredBatch.Results(
                        row.getString(19), row.getString(20), row.getLong(21), row.getLong(22), row.getBytes(23)));
    }
}
