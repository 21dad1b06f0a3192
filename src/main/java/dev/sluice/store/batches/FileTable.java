package dev.sluice.store.batches;

import dev.sluice.model.NumberedIds;
import dev.sluice.model.Tenant;
import dev.sluice.model.Waiting;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The files of the Batch API, without their bytes. */
public final class FileTable {
    /** {@code content} names its {@link FileParts}. {@code expiresAt} is 0 for a file that is kept. */
    public record StoredFile(
            String id, long content, String filename, String purpose, long bytes, long createdAt, long expiresAt) {}

    private static final int CHUNK = 20;
    private static final String SELECT =
            "SELECT id, content, filename, purpose, bytes, created_at, expires_at FROM files";

    private FileTable() {}

    /** Makes a file of the parts that an open upload has written. It is kept for good if {@code keepMs} is 0. */
    public static StoredFile publish(
            Tx tx, Tenant tenant, long upload, String filename, String purpose, long bytes, long keepMs) {
        Uploads.requireOpen(tx, upload);
        tx.controls().tenants().require(tenant);
        long seq = tx.nextSeq();
        long expiresAt = keepMs == 0 ? 0 : tx.now() + keepMs;
        var file = new StoredFile(
                tenant.stored(NumberedIds.FILE.create(seq)), upload, filename, purpose, bytes, tx.now(), expiresAt);
        tx.sql()
                .update(
                        "INSERT INTO files (seq, id, content, filename, purpose, bytes, created_at, expires_at)"
                                + " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                        seq,
                        file.id(),
                        upload,
                        Sql.quote(filename),
                        purpose,
                        bytes,
                        file.createdAt(),
                        expiresAt);
        Uploads.forget(tx, upload);
        return file;
    }

    static @Nullable StoredFile byId(Sql sql, String id) {
        return NumberedIds.FILE.matches(id) ? sql.first(SELECT + " WHERE id = ?", FileTable::read, id) : null;
    }

    public static StoredFile require(Sql sql, String id) {
        StoredFile file = byId(sql, id);
        if (file == null) {
            throw new ApiError(404, "There is no file with the id \"" + Tenant.shown(id) + "\".");
        }
        return file;
    }

    public static List<StoredFile> page(
            Sql sql, Tenant tenant, @Nullable String purpose, boolean ascending, long after, int limit) {
        return sql.list(
                SELECT + " WHERE purpose = coalesce(?, purpose) AND id > ? AND id < ? ORDER BY id"
                        + (ascending ? "" : " DESC") + " LIMIT ?",
                FileTable::read,
                purpose,
                NumberedIds.FILE.bound(tenant, ascending ? after + 1 : 0),
                NumberedIds.FILE.bound(tenant, ascending ? Long.MAX_VALUE : after),
                limit);
    }

    /** Deletes a file and, in chunks after this commit, the tasks of each finished batch that has no file left. */
    public static void delete(Tx tx, StoredFile file) {
        drop(tx, file);
        BatchErasure.eraseIfBare(tx.sql(), file.id());
    }

    /** The file is gone at once, and its bytes follow in chunks. */
    public static void drop(Tx tx, StoredFile file) {
        tx.sql().update("DELETE FROM files WHERE id = ?", file.id());
        BatchErasure.eraseTextIfBare(tx.sql(), file.id());
        Uploads.insert(tx, new Uploads.Upload(file.content(), Uploads.NOBODY, Uploads.State.DISCARDED));
    }

    /** Deletes some of the files whose time is up, and returns how many. */
    public static int deleteExpired(Tx tx) {
        List<StoredFile> expired = tx.sql()
                .list(SELECT + " WHERE expires_at > 0 AND expires_at <= ? LIMIT ?", FileTable::read, tx.now(), CHUNK);
        expired.forEach(file -> delete(tx, file));
        return expired.size();
    }

    public static long nextExpiry(Sql sql) {
        long next = sql.number("SELECT min(expires_at) FROM files WHERE expires_at > 0");
        return next == 0 ? Waiting.INDEFINITELY : next;
    }

    /**
     * For retention: deletes a chunk of the files made, and of the batches finished, before a time. It spares a file
     * that a batch has yet to read, and leaves tasks alone. Returns whether to call it again.
     */
    public static boolean deleteOlderThan(Tx tx, long time) {
        List<StoredFile> old = tx.sql()
                .list(
                        SELECT + " WHERE created_at < ? AND NOT EXISTS (SELECT 1 " + BatchTable.YET_TO_READ
                                + "files.id) LIMIT ?",
                        FileTable::read,
                        time,
                        CHUNK);
        old.forEach(file -> drop(tx, file));
        return BatchTable.deleteFinishedBefore(tx.sql(), time, CHUNK) + old.size() > 0;
    }

    private static StoredFile read(ResultSet row) throws SQLException {
        return new StoredFile(
                row.getString(1),
                row.getLong(2),
                Objects.requireNonNull(Sql.unquote(row.getString(3))),
                row.getString(4),
                row.getLong(5),
                row.getLong(6),
                row.getLong(7));
    }
}
