package dev.sluice.job;

import dev.sluice.intake.Staging;
import dev.sluice.intake.TaskLoader;
import dev.sluice.job.table.TableOptions;
import dev.sluice.job.table.TableReader;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.store.Store;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.jobs.JobRows.Row;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Sets a job's table, whole or not at all: the rows are staged out of sight, and one write puts them in its place. */
public final class TableImport {
    private static final int CHUNK_ROWS = 2000;
    private static final long CHUNK_BYTES = 1 << 20;

    /** A matcher of fewer rows takes no more than the reader's own buffers. */
    private static final int FEW_ROWS = 50_000;

    private final Store store;
    private final JobPlans plans;
    private final JobChanges changes;

    /** Keeps all large matchers together to the size of the largest. */
    private final Semaphore matchedRows = new Semaphore(TaskLoader.MAX_TASKS, true);

    public TableImport(Store store, JobPlans plans, JobChanges changes) {
        this.store = store;
        this.plans = plans;
        this.changes = changes;
    }

    /** Blocks until the table is set, and returns the job's number. The old one is left for {@link JobChanges#erased}. */
    public long read(String name, InputStream file, TableOptions options) throws IOException {
        changes.settle(name).await().indefinitely();
        StoredJob before = store.read(sql -> {
            StoredJob job = JobTable.named(sql, name);
            if (job != null) {
                JobTable.requireIdle(sql, job);
            }
            return job;
        });
        Plan plan = before == null ? null : store.read(sql -> plans.load(sql, before.plan()));
        int held = before != null && before.hasRun() && before.rowCount() > FEW_ROWS ? (int) before.rowCount() : 0;
        if (held > 0) {
            matchedRows.acquireUninterruptibly(held);
        }
        try (var staging = new Staging(store);
                TableReader table = TableReader.open(file, options)) {
            var rows = new StagedRows(
                    staging,
                    before != null && before.hasRun() && plan != null ? new SlotMatcher(store, before, plan) : null);
            TableColumns columns = rows.takeAll(table);
            // A later table may lack a column, or the columns and the steps that use them could never both change.
            if (before != null && before.content() == 0 && plan != null) {
                columns.requireFor(plan);
            }
            long content = staging.id();
            byte[] document = columns.toJson();
            return staging.write(tx -> {
                StoredJob job = unchanged(tx, name, before);
                JobTable.setTable(tx, job, content, rows.count, rows.anyNew, document);
                Uploads.forget(tx, content);
                return job.id();
            });
        } finally {
            matchedRows.release(held);
        }
    }

    /** The slots were matched with the job as it was {@code before}. One that never ran has none to pass on. */
    private static StoredJob unchanged(Tx tx, String name, @Nullable StoredJob before) {
        StoredJob job = JobTable.named(tx.sql(), name);
        if (job == null && before == null) {
            return JobTable.create(tx, name);
        }
        if (job == null || (before != null && before.id() != job.id())) {
            throw JobTable.changedMeanwhile();
        }
        JobTable.requireIdle(tx, job);
        if (job.hasRun() && (before == null || before.revision() != job.revision())) {
            throw JobTable.changedMeanwhile();
        }
        return job;
    }

    private static final class StagedRows {
        private final Staging staging;
        private final @Nullable SlotMatcher matcher;
        private final Set<String> nested = new HashSet<>();
        private List<Row> chunk = new ArrayList<>();
        private long chunkBytes;
        private long count;
        private boolean anyNew;

        StagedRows(Staging staging, @Nullable SlotMatcher matcher) {
            this.staging = staging;
            this.matcher = matcher;
        }

        TableColumns takeAll(TableReader table) throws IOException {
            for (byte[] cells = table.next(); cells != null; cells = table.next()) {
                if (count == 0) {
                    // A header may hold a name that is too long to be read back.
                    CellsRead.cellsOf(cells);
                }
                noteNested(cells);
                long slot = matcher == null ? SlotMatcher.NONE : matcher.take(cells);
                anyNew |= slot == SlotMatcher.NONE;
                chunk.add(new Row(staging.id(), ++count, slot, cells));
                chunkBytes += cells.length;
                if (chunk.size() == CHUNK_ROWS || chunkBytes >= CHUNK_BYTES) {
                    send();
                }
            }
            if (count == 0) {
                throw new ApiError(400, "The table has no rows.");
            }
            send();
            return new TableColumns(table.columns(), nested);
        }

        private void send() {
            List<Row> rows = chunk;
            chunk = new ArrayList<>();
            chunkBytes = 0;
            staging.send(tx -> {
                JobRows.insert(
                        tx.sql(),
                        rows.stream()
                                .map(row -> row.slot() != SlotMatcher.NONE
                                        ? row
                                        : new Row(row.content(), row.place(), tx.nextSeq(), row.cells()))
                                .toList());
                return rows.size();
            });
        }

        /** Rows are compact, so one without a bracket after a colon need not be parsed. */
        private void noteNested(byte[] row) {
            for (int i = 1; i < row.length; i++) {
                if (row[i - 1] == ':' && (row[i] == '{' || row[i] == '[')) {
                    JsonMembers cells = CellsRead.cellsOf(row);
                    cells.names().stream()
                            .filter(name -> cells.kind(name).isStructStart())
                            .forEach(nested::add);
                    return;
                }
            }
        }
    }
}
