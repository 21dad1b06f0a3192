package dev.sluice.store.tasks;

import dev.sluice.store.Replicas;
import dev.sluice.store.batches.FileParts;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.write.Controls;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes many commits take effect as one. An upload gathers tasks, a file's parts or a table's rows where nobody sees them,
 * and changing its one row then publishes or discards them all. Adding or deleting the gathered rows follows in chunks.
 */
public final class Uploads {
    public enum State {
        OPEN,
        PUBLISHED,
        DISCARDED
    }

    /** {@code owner} is the replica that will finish it, or {@link #NOBODY}. */
    public record Upload(long id, long owner, State state) {}

    public static final long NOBODY = 0;

    private Uploads() {}

    public static List<Upload> all(Sql sql) {
        return sql.list(
                "SELECT id, owner, state FROM uploads ORDER BY id",
                row -> new Upload(row.getLong(1), row.getLong(2), State.valueOf(row.getString(3))));
    }

    public static long open(Tx tx, long owner) {
        long id = tx.nextSeq();
        insert(tx, new Upload(id, owner, State.OPEN));
        return id;
    }

    public static void insert(Tx tx, Upload upload) {
        tx.sql()
                .update(
                        "INSERT INTO uploads (id, owner, state) VALUES (?, ?, ?)",
                        upload.id(),
                        upload.owner(),
                        upload.state().name());
        tx.controlsChanged();
    }

    /** Null once nothing is left of it. */
    static @Nullable State stateOf(Controls controls, long id) {
        return controls.uploads().stream()
                .filter(upload -> upload.id() == id)
                .map(Upload::state)
                .findFirst()
                .orElse(null);
    }

    /** The uploads whose tasks are still being added. */
    public static List<Long> published(Tx tx) {
        return ids(tx, upload -> upload.state() == State.PUBLISHED);
    }

    /** The contents of deleted files that are still being cleared away. */
    public static List<Long> deletedFiles(Tx tx) {
        return ids(tx, upload -> upload.owner() == NOBODY);
    }

    private static List<Long> ids(Tx tx, Predicate<Upload> wanted) {
        return tx.controls().uploads().stream().filter(wanted).map(Upload::id).toList();
    }

    /** Stops an owner that was taken for dead, and whose upload was discarded, from adding to it. */
    public static void requireOpen(Tx tx, long id) {
        if (stateOf(tx.controls(), id) != State.OPEN) {
            throw new ApiError(503, "The upload was dropped while the store was out of reach. Send it again.");
        }
    }

    /** Promises that every staged task will be added. */
    public static void publish(Tx tx, long id) {
        requireOpen(tx, id);
        setState(tx, id, State.PUBLISHED);
    }

    /** Frees the upload's ids at once. Harmless on one that is no longer open. */
    public static void discard(Tx tx, long id) {
        if (stateOf(tx.controls(), id) == State.OPEN) {
            setState(tx, id, State.DISCARDED);
        }
    }

    private static void setState(Tx tx, long id, State state) {
        tx.sql().update("UPDATE uploads SET state = ? WHERE id = ?", state.name(), id);
        tx.controlsChanged();
    }

    public static void forget(Tx tx, long id) {
        tx.sql().update("DELETE FROM uploads WHERE id = ?", id);
        tx.controlsChanged();
    }

    /** The uploads that no living replica owns. Those that were still open are discarded. */
    public static List<Long> abandoned(Tx tx) {
        Set<Long> living = Replicas.living(tx);
        List<Long> abandoned = ids(tx, upload -> !living.contains(upload.owner()));
        abandoned.forEach(id -> discard(tx, id));
        return abandoned;
    }

    /** Adds a chunk of a published upload, or deletes one of a discarded upload. Returns whether more is left. */
    public static boolean advance(Tx tx, long id) {
        State state = stateOf(tx.controls(), id);
        if (state == null || state == State.OPEN) {
            return false;
        }
        if (state == State.DISCARDED) {
            tx.erasedText();
        }
        boolean more = state == State.PUBLISHED
                ? StagedTasks.addChunk(tx, id)
                : StagedTasks.deleteChunk(tx.sql(), id)
                        || FileParts.deleteChunk(tx.sql(), id)
                        || JobRows.deleteChunk(tx.sql(), id);
        if (!more) {
            forget(tx, id);
        }
        return more;
    }
}
