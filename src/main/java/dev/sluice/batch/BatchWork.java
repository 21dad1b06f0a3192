package dev.sluice.batch;

import dev.sluice.intake.Staging;
import dev.sluice.intake.TaskLoader;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.provider.routing.Providers;
import dev.sluice.store.Store;
import dev.sluice.store.batches.BatchErasure;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.batches.FileTable.StoredFile;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The long steps in a batch's life, on a thread that may block. Each takes effect in one commit or can be repeated,
 * so after a crash the next dispatcher simply does it again.
 */
final class BatchWork {
    private static final int PAGE = 500;
    private static final int PAGE_BYTES = 2 << 20;

    private final Store store;
    private final Providers providers;
    private final long epoch;
    private final StoredBatch batch;

    BatchWork(Store store, Providers providers, long epoch, StoredBatch batch) {
        this.store = store;
        this.providers = providers;
        this.epoch = epoch;
        this.batch = batch;
    }

    void run() throws IOException {
        if (batch.finishedAt() > 0) {
            eraseTasks();
        } else if (batch.startedAt() == 0) {
            readInput();
        } else {
            writeResults();
        }
    }

    /** Writes only while this replica dispatches. */
    private <T> T write(Function<Tx, T> work) {
        return store.write(tx -> {
                    if (tx.epoch() != epoch) {
                        throw new ApiError(503, "Another replica has taken the batch over.");
                    }
                    return work.apply(tx);
                })
                .await()
                .indefinitely();
    }

    private void readInput() throws IOException {
        try (var staging = new Staging(store)) {
            long upload = staging.id();
            if (!write(tx -> BatchTable.stageIn(tx, batch.id(), upload))) {
                return;
            }
            try {
                int total = stageLines(staging);
                staging.publish(tx -> BatchTable.start(tx, batch.id(), total));
            } catch (ApiError refusal) {
                if (refusal.status() == 503) {
                    throw refusal;
                }
                staging.write(tx -> {
                    BatchTable.fail(tx, batch.id(), errorsFor(tx.sql(), refusal));
                    return upload;
                });
            }
        }
    }

    /** Errors quote the file, so one that was deleted while it was read is only reported missing. */
    private byte[] errorsFor(Sql sql, ApiError refusal) {
        ApiError told = refusal;
        try {
            FileTable.require(sql, batch.spec().inputFile());
        } catch (ApiError deleted) {
            told = deleted;
        }
        return BatchErrors.of(
                told.violations().isEmpty()
                        ? List.of(new ApiError.Violation(0, "file_id", told.detail()))
                        : told.violations());
    }

    private int stageLines(Staging staging) throws IOException {
        var source = new FileSource(
                store.read(sql -> FileTable.require(sql, batch.spec().inputFile())));
        Tier tier = BatchSpecParser.tierIn(Json.tree(batch.spec().metadata()));
        int total = TaskLoader.stageUnique(
                store, staging, source.stream(store), line -> BatchLine.parse(line, batch, tier, providers));
        if (total == 0) {
            throw new ApiError(400, "The input file holds no requests.").coded("empty_file");
        }
        return total;
    }

    private record Page(List<Task> tasks, List<ResultLine> lines) {
        long last() {
            return tasks.get(tasks.size() - 1).seq();
        }
    }

    private void writeResults() {
        StoredBatch closing = write(tx -> BatchTable.finalizing(tx, batch.id(), tx.now()));
        var usage = new BatchUsage();
        try (var output = new FileSink(store);
                var errors = new FileSink(store)) {
            for (Page page = page(0, PAGE); !page.tasks().isEmpty(); page = pageAfter(page)) {
                if (!page.tasks().stream().allMatch(task -> task.status().finished())) {
                    // A task was retried just now, and its answer is worth waiting for.
                    write(tx -> BatchTable.finalizing(tx, batch.id(), 0));
                    return;
                }
                for (ResultLine line : page.lines()) {
                    usage.add(line);
                    (line.task().status() == Status.COMPLETED ? output : errors)
                            .add(line.task().seq(), line.toBytes(closing));
                }
            }
            Function<Tx, StoredFile> outputFile = finish(output, "_output.jsonl");
            Function<Tx, StoredFile> errorFile = finish(errors, "_error.jsonl");
            write(tx -> {
                var results = new StoredBatch.Results(
                        outputFile == null ? null : outputFile.apply(tx).id(),
                        errorFile == null ? null : errorFile.apply(tx).id(),
                        output.count(),
                        errors.count(),
                        usage.toJson());
                BatchTable.finish(tx, batch.id(), results);
                return results;
            });
        }
    }

    /** Asks for twice what the last page held, so that few rows are read in vain when large bodies cut pages short. */
    private Page pageAfter(Page page) {
        return page(page.last(), Math.min(PAGE, 2 * page.tasks().size()));
    }

    private Page page(long after, int limit) {
        return store.read(sql -> {
            List<Task> tasks = UncollectedAnswers.within(
                    sql, PAGE_BYTES, Bodies.within(sql, PAGE_BYTES, tasksAfter(sql, after, limit)));
            return new Page(tasks, ResultLine.load(sql, tasks));
        });
    }

    /** A file with no lines is not made. */
    private @Nullable Function<Tx, StoredFile> finish(FileSink file, String suffix) {
        return file.count() == 0
                ? null
                : file.finish(
                        Tenant.of(batch.id()),
                        Tenant.shown(batch.id()) + suffix,
                        "batch_output",
                        batch.spec().keepMs());
    }

    /** Spares a task that was retried since, whose outcome was in no file. */
    private void eraseTasks() {
        for (long cursor = 0; cursor >= 0; ) {
            long after = cursor;
            cursor = write(tx -> {
                List<Task> tasks = TaskEraser.oneCommitOf(tx.sql(), tasksAfter(tx.sql(), after, TaskEraser.CHUNK));
                TaskEraser.erase(
                        tx,
                        tasks.stream()
                                .filter(task -> task.status().finished() && task.version() <= batch.throughEvent())
                                .filter(task -> BatchLine.customIdOf(task) != null)
                                .toList());
                if (tasks.isEmpty()) {
                    BatchErasure.erased(tx, batch.id());
                    return -1L;
                }
                return tasks.get(tasks.size() - 1).seq();
            });
        }
    }

    private List<Task> tasksAfter(Sql sql, long cursor, int limit) {
        return TaskPages.page(sql, batch.tasks(), Status.ALL, TaskPages.Order.ARRIVAL, cursor, limit);
    }
}
