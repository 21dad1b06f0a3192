package dev.sluice.store.tasks;

import dev.sluice.model.Task;
import dev.sluice.store.batches.BatchErasure;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.Outbox;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.notes.CellTable;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.write.Tx;
import java.util.List;

/** The one place that knows every copy of a task's text. The ledger keeps its numbers, and events their statuses. */
public final class TaskEraser {
    /** The most tasks to erase in one commit. */
    public static final int CHUNK = 500;

    /** Every byte erased is overwritten. */
    private static final long CHUNK_BYTES = 2 << 20;

    private static final List<KeyedStatement<Long>> STATEMENTS = List.of(
            KeyedStatement.byNumber("DELETE FROM tasks WHERE seq %s"),
            KeyedStatement.byNumber("DELETE FROM inputs WHERE task %s"),
            KeyedStatement.byNumber("DELETE FROM results WHERE task %s"),
            KeyedStatement.byNumber("DELETE FROM request_errors WHERE task %s"),
            KeyedStatement.byNumber("DELETE FROM steps WHERE task %s"),
            KeyedStatement.byNumber("DELETE FROM file_parts WHERE task %s AND task > 0"),
            KeyedStatement.byNumber("DELETE FROM notes WHERE task %s"));
    private static final KeyedStatement<String> DELETE_ID =
            KeyedStatement.byName("DELETE FROM task_ids WHERE task_id %s");
    private static final KeyedStatement<Long> DELETE_ERRORS =
            KeyedStatement.byNumber("DELETE FROM event_errors WHERE task %s");

    private TaskEraser() {}

    /** Erases finished tasks that were read in this transaction. */
    public static void erase(Tx tx, List<Task> tasks) {
        eraseKeepingRows(tx, tasks);
        JobRows.eraseRowsOf(tx, tasks);
    }

    /** For a job that has no more use for these tasks, and sees to their rows and answers itself. */
    public static void eraseKeepingRows(Tx tx, List<Task> tasks) {
        List<Long> seqs = tasks.stream().map(Task::seq).toList();
        STATEMENTS.forEach(statement -> tx.sql().each(statement, seqs));
        CellTable.erase(tx.sql(), seqs);
        RemoteLineTable.erase(tx.sql(), seqs);
        tx.sql().each(DELETE_ID, tasks.stream().map(task -> task.spec().id()).toList());
        BatchErasure.dropInputsOf(tx, tasks);
        tasks.forEach(tx::erased);
    }

    /** Erases error texts and callbacks. It runs at the end of a commit, which may have just written them. */
    public static void eraseTraces(Sql sql, List<Long> tasks) {
        sql.each(DELETE_ERRORS, tasks);
        sql.each(Outbox.DELETE, tasks);
    }

    /** The first of these tasks, as many as keep a commit short. */
    public static List<Task> oneCommitOf(Sql sql, List<Task> tasks) {
        return Bodies.within(sql, CHUNK_BYTES, tasks);
    }
}
