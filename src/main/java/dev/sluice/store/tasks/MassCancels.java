package dev.sluice.store.tasks;

import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.write.Controls.MassCancel;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import java.util.ArrayList;
import java.util.List;

/**
 * Cancels any number of queued tasks without a long write. One row of the table {@code sweeps} records the cancel, and
 * from then on its tasks count and read as cancelled. Their own rows are rewritten later, a chunk a commit.
 */
public final class MassCancels {
    /** What {@link #advance} returns when nothing is left. */
    public static final long DONE = -1;

    private static final int CHUNK = 1000;

    private MassCancels() {}

    /** Cancels the scope's queued tasks and returns how many they are. */
    public static long begin(Tx tx, Scope scope) {
        long tasks = tx.counts().cancelQueued(scope, tx.lastEvent());
        if (tasks > 0) {
            var cancel = new MassCancel(tx.nextSeq(), scope, tx.lastEvent(), tx.now());
            tx.sql()
                    .update(
                            "INSERT INTO sweeps (id, queue, grp, through_event, at, tenant) VALUES (?, ?, ?, ?, ?, ?)",
                            cancel.id(),
                            scope.queue(),
                            scope.group(),
                            cancel.throughEvent(),
                            cancel.at(),
                            scope.tenant() == null ? null : scope.tenant().name());
            tx.controlsChanged();
            advance(tx, cancel, 0);
        }
        return tasks;
    }

    /** Cancels the rows of one chunk after a cursor, and returns the next cursor or {@link #DONE}. */
    public static long advance(Tx tx, MassCancel cancel, long after) {
        List<Task> queued = TaskPages.withStatus(tx.sql(), cancel.scope(), Status.QUEUED, after, CHUNK);
        List<Move> moves = new ArrayList<>();
        for (Task task : queued) {
            if (task.version() <= cancel.throughEvent()) {
                moves.add(new Move(task, task.cancelled(cancel.at())));
            }
        }
        tx.move(moves);
        if (queued.size() == CHUNK) {
            return queued.get(CHUNK - 1).seq();
        }
        tx.sql().update("DELETE FROM sweeps WHERE id = ?", cancel.id());
        tx.controlsChanged();
        return DONE;
    }
}
