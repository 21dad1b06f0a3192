package dev.sluice.store.tasks;

import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.write.Controls.Sweep;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import java.util.ArrayList;
import java.util.List;

/** Cancels any number of queued tasks without a long write: one row promises it, and chunks carry it out. */
public final class Sweeps {
    /** What {@link #advance} returns when nothing is left. */
    public static final long DONE = -1;

    private static final int CHUNK = 1000;

    private Sweeps() {}

    /** Cancels the scope's queued tasks and returns how many they are. */
    public static long begin(Tx tx, Scope scope) {
        long tasks = tx.counts().sweep(scope, tx.lastEvent());
        if (tasks > 0) {
            var sweep = new Sweep(tx.nextSeq(), scope, tx.lastEvent(), tx.now());
            tx.sql()
                    .update(
                            "INSERT INTO sweeps (id, queue, grp, through_event, at) VALUES (?, ?, ?, ?, ?)",
                            sweep.id(),
                            scope.queue(),
                            scope.group(),
                            sweep.throughEvent(),
                            sweep.at());
            tx.controlsChanged();
            advance(tx, sweep, 0);
        }
        return tasks;
    }

    /** Cancels the rows of one chunk after a cursor, and returns the next cursor or {@link #DONE}. */
    public static long advance(Tx tx, Sweep sweep, long after) {
        List<Task> queued = TaskPages.withStatus(tx.sql(), sweep.scope(), Status.QUEUED, after, CHUNK);
        List<Move> moves = new ArrayList<>();
        for (Task task : queued) {
            if (task.version() <= sweep.throughEvent()) {
                moves.add(new Move(task, task.cancelled(sweep.at())));
            }
        }
        tx.move(moves);
        if (queued.size() == CHUNK) {
            return queued.get(CHUNK - 1).seq();
        }
        tx.sql().update("DELETE FROM sweeps WHERE id = ?", sweep.id());
        tx.controlsChanged();
        return DONE;
    }
}
