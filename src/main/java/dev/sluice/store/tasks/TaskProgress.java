package dev.sluice.store.tasks;

import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.jobs.JobAnswers;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.store.remote.LineChanges;
import dev.sluice.store.remote.ParkedTasks;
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

    private record Opening(Ledger.Entry entry, int attempt) {}

    private record Closing(
            Ledger.Settlement settlement,
            int attempt,
            @Nullable String error) {}

    /** What is committed with a move of one task, if its claim still stands. */
    public static final class Attachments {
        private final List<RateRecord> rateRecords = new ArrayList<>(0);
        private final List<Opening> opens = new ArrayList<>(0);
        private final List<Closing> closes = new ArrayList<>(0);
        private final List<Map.Entry<String, byte[]>> steps = new ArrayList<>(0);
        private final List<JobAnswers.Answer> answers = new ArrayList<>(0);
        private @Nullable LineChanges lines;
        private int resultStatus;
        private byte @Nullable [] result;

        /** Returns the place of the request's id in {@link Applied#requestIds}. */
        public int open(Ledger.Entry entry, int attempt) {
            opens.add(new Opening(entry, attempt));
            return opens.size() - 1;
        }

        /** The ledger learns how a request ended even if the claim is lost. */
        public void close(Ledger.Settlement settlement, int attempt, @Nullable String error) {
            closes.add(new Closing(settlement, attempt, error));
        }

        public LineChanges lines() {
            lines = lines == null ? new LineChanges() : lines;
            return lines;
        }

        /** Only how its requests ended. */
        public Attachments endingsAlone() {
            var endings = new Attachments();
            endings.closes.addAll(closes);
            return endings;
        }

        public void count(@Nullable RateRecord rate) {
            if (rate != null) {
                rateRecords.add(rate);
            }
        }

        public void show(int httpStatus, byte[] body) {
            resultStatus = httpStatus;
            result = body;
        }

        public void keep(JobAnswers.Answer answer) {
            answers.add(answer);
        }

        public void save(String step, byte[] body) {
            steps.add(Map.entry(step, body));
        }
    }

    /**
     * Once the dispatcher of {@code epoch} has been replaced, an update claims no task and opens no request. The rest
     * of it still applies, since it may hold an answer that was paid for.
     */
    public record Update(Task from, Task to, long epoch, Attachments attached) {
        private boolean fenced(Tx tx) {
            return epoch != tx.epoch();
        }

        private boolean claims() {
            return from.status() == Status.QUEUED && to.status() == Status.PROCESSING;
        }
    }

    /** The new row. A claim also brings the input, and the names of the steps that were saved before. */
    public record Applied(Task task, long[] requestIds, byte @Nullable [] input, List<String> savedSteps) {}

    private TaskProgress() {}

    @Override
    public List<@Nullable Applied> apply(Tx tx, List<Update> updates) {
        List<Move> moves = new ArrayList<>(updates.size());
        for (Update update : updates) {
            var move = new Move(update.from, update.to);
            moves.add(update.claims() && update.fenced(tx) ? move.voided() : move);
        }
        ParkedTasks.keepAwake(tx, moves);
        List<@Nullable Task> rows = tx.move(moves);
        List<Task> claimed = writeAttachments(tx, updates, rows);
        Map<Long, byte[]> inputs =
                Bodies.inputs(tx.sql(), claimed.stream().map(Task::seq).toList());
        Map<Long, List<String>> steps = Bodies.stepNames(
                tx.sql(),
                claimed.stream()
                        .filter(task -> task.spec().type().hasSteps())
                        .map(Task::seq)
                        .toList());
        List<@Nullable Applied> applied = new ArrayList<>(updates.size());
        for (int i = 0; i < updates.size(); i++) {
            Task row = rows.get(i);
            applied.add(
                    row == null
                            ? null
                            : applied(
                                    tx,
                                    updates.get(i),
                                    row,
                                    inputs.get(row.seq()),
                                    steps.getOrDefault(row.seq(), List.of())));
        }
        storeLines(tx, updates, applied);
        return applied;
    }

    private static void storeLines(Tx tx, List<Update> updates, List<@Nullable Applied> applied) {
        List<LineChanges.Written> writes = new ArrayList<>(0);
        for (int i = 0; i < updates.size(); i++) {
            LineChanges lines = updates.get(i).attached.lines;
            Applied done = applied.get(i);
            if (lines != null && done != null) {
                writes.add(new LineChanges.Written(lines, done.task.seq(), done.requestIds));
            }
        }
        LineChanges.store(tx, writes);
    }

    private static Applied applied(Tx tx, Update update, Task row, byte @Nullable [] input, List<String> savedSteps) {
        List<Opening> opens = update.attached.opens;
        long[] ids = new long[opens.size()];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = update.fenced(tx)
                    ? Ledger.REFUSED
                    : tx.ledger().open(opens.get(i).entry, new Ledger.Share(row.seq(), opens.get(i).attempt));
        }
        return new Applied(row, ids, input, savedSteps);
    }

    /** Returns the tasks that were claimed. */
    private static List<Task> writeAttachments(Tx tx, List<Update> updates, List<@Nullable Task> rows) {
        List<Task> claimed = new ArrayList<>();
        List<Long> resumed = new ArrayList<>();
        List<Long> doneWithSteps = new ArrayList<>();
        List<Result> results = new ArrayList<>();
        List<JobAnswers.Answer> answers = new ArrayList<>();
        List<RateRecord> rateRecords = new ArrayList<>();
        for (int i = 0; i < updates.size(); i++) {
            Update update = updates.get(i);
            Attachments attached = update.attached;
            for (Closing closing : attached.closes) {
                tx.ledger().close(closing.settlement);
                if (closing.error != null) {
                    tx.ledger().explain(new Ledger.Share(update.from.seq(), closing.attempt), closing.error);
                }
            }
            Task row = rows.get(i);
            if (row == null) {
                continue;
            }
            if (attached.result != null) {
                results.add(new Result(row.seq(), attached.resultStatus, attached.result));
            }
            if (update.claims()) {
                claimed.add(row);
                if (update.from.attemptCounts().attempts() > 0) {
                    resumed.add(row.seq());
                }
            }
            if (row.status() == Status.COMPLETED && row.spec().type().hasSteps()) {
                doneWithSteps.add(row.seq());
            } else {
                attached.steps.forEach(step -> Bodies.saveStep(tx.sql(), row.seq(), step.getKey(), step.getValue()));
            }
            answers.addAll(attached.answers);
            rateRecords.addAll(attached.rateRecords);
        }
        Bodies.saveResults(tx.sql(), results);
        JobAnswers.insert(tx.sql(), answers);
        Bodies.deleteSteps(tx.sql(), doneWithSteps);
        Ledger.writeOff(tx.sql(), resumed);
        RateRecords.record(tx, rateRecords);
        return claimed;
    }
}
