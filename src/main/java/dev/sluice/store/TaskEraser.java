package dev.sluice.store;

import dev.sluice.task.Task;
import java.util.List;

/** The one place that knows every copy of a task's text. The ledger keeps its numbers, and events their statuses. */
public final class TaskEraser {
    private static final List<Bulk<Long>> STATEMENTS = List.of(
            Bulk.byNumber("DELETE FROM tasks WHERE seq = :key"),
            Bulk.byNumber("DELETE FROM inputs WHERE task = :key"),
            Bulk.byNumber("DELETE FROM results WHERE task = :key"),
            Bulk.byNumber("DELETE FROM steps WHERE task = :key"),
            Bulk.byNumber("DELETE FROM file_parts WHERE task = :key AND task > 0"),
            Bulk.byNumber("DELETE FROM notes WHERE task = :key"),
            Bulk.byNumber("UPDATE events SET error = NULL WHERE task = :key AND error IS NOT NULL"));

    private TaskEraser() {}

    /** Erases finished tasks that were read in this transaction. */
    public static void erase(Tx tx, List<Task> tasks) {
        List<Long> seqs = tasks.stream().map(Task::seq).toList();
        STATEMENTS.forEach(statement -> tx.sql().each(statement, seqs));
        BatchTable.dropInputsOf(tx, tasks);
        tasks.forEach(tx.counts()::leave);
    }
}
