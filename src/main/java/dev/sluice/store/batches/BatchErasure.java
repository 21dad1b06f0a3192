package dev.sluice.store.batches;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.model.NumberedIds;
import dev.sluice.model.Task;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.util.List;

/** What goes with a batch's files when they are deleted, and with its tasks when they are erased. */
public final class BatchErasure {
    private static final List<String> FILE_COLUMNS = List.of("input_file", "output_file", "error_file");
    private static final String FINISHED_WITH_NO_FILE = " AND finished_at > 0 AND NOT EXISTS"
            + " (SELECT 1 FROM files WHERE files.id IN (input_file, output_file, error_file))";

    /** Not null, since having errors is what marks a batch as failed. */
    private static final byte[] ERASED_ERRORS = "{\"object\":\"list\",\"data\":[]}".getBytes(UTF_8);

    private static final byte[] ERASED_METADATA = "null".getBytes(UTF_8);

    private static final KeyedStatement<String> INPUT_FILE =
            KeyedStatement.byName("SELECT input_file FROM batches WHERE id %s");

    private BatchErasure() {}

    /** Has the tasks erased of each finished batch whose last file this was. */
    static void eraseIfBare(Sql sql, String file) {
        for (String column : FILE_COLUMNS) {
            sql.update("UPDATE batches SET erasing = 1 WHERE " + column + " = ?" + FINISHED_WITH_NO_FILE, file);
        }
    }

    /** Erases the metadata, and the errors that quote the input, of each finished batch whose last file this was. */
    static void eraseTextIfBare(Sql sql, String file) {
        for (String column : FILE_COLUMNS) {
            sql.update(
                    "UPDATE batches SET metadata = ?, errors = CASE WHEN errors IS NULL THEN errors ELSE ? END WHERE "
                            + column + " = ?" + FINISHED_WITH_NO_FILE,
                    ERASED_METADATA,
                    ERASED_ERRORS,
                    file);
        }
    }

    /** A failed batch's input file may have been deleted while it waited, and then no later deletion would reach it. */
    static void eraseMetadataIfBare(Sql sql, String id) {
        sql.update("UPDATE batches SET metadata = ? WHERE id = ?" + FINISHED_WITH_NO_FILE, ERASED_METADATA, id);
    }

    public static void erased(Tx tx, String id) {
        tx.sql().update("UPDATE batches SET erasing = 0 WHERE id = ?", id);
    }

    private static boolean isLine(Task task) {
        return task.spec().id().startsWith(task.spec().group())
                && NumberedIds.BATCH.matches(task.spec().group());
    }

    /** Refuses while a batch needs the task for its result files, or the input file that would go with it. */
    public static void requireErasable(Sql sql, Task task) {
        if (isLine(task)) {
            requireErasable(sql, task.spec().group());
        }
    }

    /** The same for every task of a group. */
    public static void requireErasable(Sql sql, String group) {
        StoredBatch batch = BatchTable.find(sql, group);
        if (batch == null) {
            return;
        }
        if (batch.finishedAt() == 0) {
            throw new ApiError(409, "The batch " + group + " needs its tasks until it ends; wait, or cancel it first.");
        }
        String reader = sql.first(
                "SELECT id " + BatchTable.YET_TO_READ + "?",
                row -> row.getString(1),
                batch.spec().inputFile());
        if (reader != null) {
            throw new ApiError(
                    409, "The batch " + reader + " is still validating the same input file; try again after that.");
        }
    }

    /** An input file is not cut up by task, so it goes whole with any task whose prompt it holds. */
    public static void dropInputsOf(Tx tx, List<Task> tasks) {
        List<String> batches = tasks.stream()
                .filter(BatchErasure::isLine)
                .map(task -> task.spec().group())
                .distinct()
                .toList();
        for (String file : tx.sql().lookUp(INPUT_FILE, batches, row -> row.getString(1))) {
            FileTable.StoredFile input = FileTable.byId(tx.sql(), file);
            if (input != null) {
                FileTable.drop(tx, input);
            }
        }
    }
}
