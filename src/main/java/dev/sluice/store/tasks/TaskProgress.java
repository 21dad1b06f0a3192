package dev.sluice.store.tasks;

import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.store.tasks.Bodies.Result;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the progress of running tasks, all in one pass: claims, ledger rows, saved steps and outcomes. */
public final class TaskProgress implements Store.Batch<TaskProgress.Update, TaskProgress.@Nullable Applied> {
    public static final TaskProgress BATCH = new TaskProgress();

    /** A move of one task, and what is committed with it if its claim still stands. */
    public static final class Update {
        private final Move move;
        private final List<RateRecord> rateRecords = new ArrayList<>(0);
        private long epoch;
        private Ledger.@Nullable Entry opens;
        private Ledger.@Nullable Settlement closes;
        private @Nullable Result result;
        private Map<String, byte[]> steps = Map.of();

        public Update(Task from, Task to) {
            this.move = new Move(from, to);
        }

        /** Applies only while the dispatcher of this epoch is in office. */
        public Update within(long dispatcherEpoch) {
            epoch = dispatcherEpoch;
            return this;
        }

        public Update opening(Ledger.Entry entry) {
            opens = entry;
            return this;
        }

        /** The ledger learns how a request ended even if the claim is lost. */
        public Update closing(Ledger.@Nullable Settlement settlement) {
            closes = settlement;
            return this;
        }

        public Update spending(@Nullable RateRecord spend) {
            if (spend != null) {
                rateRecords.add(spend);
            }
            return this;
        }

        public Update showing(int httpStatus, byte[] body) {
            result = new Result(move.from().seq(), httpStatus, body);
            return this;
        }

        public Update saving(String step, byte[] body) {
            steps = Map.of(step, body);
            return this;
        }

        private boolean claims() {
            return move.from().status() == Status.QUEUED && move.to().status() == Status.PROCESSING;
        }
    }

    /** The new row. A claim also brings the input, and the names of the steps that were saved before. */
    public record Applied(Task task, byte @Nullable [] input, List<String> savedSteps) {}

    private TaskProgress() {}

    @Override
    public List<@Nullable Applied> apply(Tx tx, List<Update> updates) {
        List<Move> moves = new ArrayList<>(updates.size());
        for (Update update : updates) {
            boolean fenced = update.epoch != 0 && update.epoch != tx.epoch();
            moves.add(fenced ? update.move.voided() : update.move);
        }
        List<@Nullable Task> rows = tx.move(moves);
        Map<Long, byte[]> inputs = Bodies.inputs(tx.sql(), writeAttachments(tx, updates, rows));

        List<@Nullable Applied> applied = new ArrayList<>(updates.size());
        for (int i = 0; i < updates.size(); i++) {
            Task row = rows.get(i);
            boolean hasSteps =
                    row != null && updates.get(i).claims() && row.spec().type() == TaskType.DIGEST;
            applied.add(
                    row == null
                            ? null
                            : new Applied(
                                    row,
                                    inputs.get(row.seq()),
                                    hasSteps ? Bodies.stepNames(tx.sql(), row.seq()) : List.of()));
        }
        return applied;
    }

    /** Returns the tasks that were claimed. */
    private static List<Long> writeAttachments(Tx tx, List<Update> updates, List<@Nullable Task> rows) {
        List<Long> claimed = new ArrayList<>();
        List<Long> resumedDigests = new ArrayList<>();
        List<Long> completedDigests = new ArrayList<>();
        List<Result> results = new ArrayList<>();
        List<Long> replacedResults = new ArrayList<>();
        List<RateRecord> rateRecords = new ArrayList<>();
        for (int i = 0; i < updates.size(); i++) {
            Update update = updates.get(i);
            Task row = rows.get(i);
            if (update.closes != null) {
                tx.ledger().close(update.closes);
            }
            if (row == null) {
                continue;
            }
            if (update.opens != null) {
                tx.ledger().open(update.opens);
            }
            if (update.result != null) {
                results.add(update.result);
                // A task that is one request gets at most one result for each, and a retry keeps its count.
                if (row.attemptCounts().attempts() > 1 || row.spec().type() == TaskType.DIGEST) {
                    replacedResults.add(row.seq());
                }
            }
            if (update.claims()) {
                claimed.add(row.seq());
                // Any other claim opens a request of its own, which hides the earlier ones.
                if (update.opens == null && row.attemptCounts().attempts() > 0) {
                    resumedDigests.add(row.seq());
                }
            }
            if (row.status() == Status.COMPLETED && row.spec().type() == TaskType.DIGEST) {
                completedDigests.add(row.seq());
            }
            update.steps.forEach((name, body) -> Bodies.saveStep(tx.sql(), row.seq(), name, body));
            rateRecords.addAll(update.rateRecords);
        }
        Bodies.saveResults(tx.sql(), results, replacedResults);
        Bodies.deleteSteps(tx.sql(), completedDigests);
        Ledger.writeOff(tx.sql(), resumedDigests);
        RateRecords.record(tx, rateRecords);
        return claimed;
    }
}
