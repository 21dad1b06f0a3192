package dev.sluice.pipeline.estimate;

import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A completed task, from which to learn what others like it will take. Only one with steps comes with its bodies. */
public record TrialTask(Task task, byte[] input, byte[] result, List<LedgerLines.Line> requests) {
    private static final int SEARCHED = 1000;
    private static final int MOST = 200;
    private static final long MOST_BYTES = 32 << 20;
    private static final byte[] NO_BODY = {};

    /** The scope's tasks that completed last, latest first. */
    public static List<Task> latestIn(Sql sql, Scope scope) {
        return TaskPages.page(sql, scope, List.of(Status.COMPLETED), Order.LATEST_FINISHED, Long.MAX_VALUE, SEARCHED);
    }

    /** Shows the learner the first of these tasks that made requests, one at a time. Returns how many it learned from. */
    public static int teach(Sql sql, List<Task> completed, Predicate<TrialTask> learner) {
        List<Task> paid = completed.stream()
                .filter(task -> task.attemptCounts().attempts() > 0)
                .limit(MOST)
                .toList();
        int taught = 0;
        for (Task task : Chunks.within(
                MOST_BYTES,
                paid,
                each -> each.spec().type().hasSteps() ? each.spec().inputBytes() : 0)) {
            TrialTask trial = read(sql, task);
            taught += trial != null && learner.test(trial) ? 1 : 0;
        }
        return taught;
    }

    /** Null if it was erased meanwhile. */
    private static @Nullable TrialTask read(Sql sql, Task task) {
        List<LedgerLines.Line> requests = LedgerLines.of(sql, task.seq());
        if (!task.spec().type().hasSteps()) {
            return new TrialTask(task, NO_BODY, NO_BODY, requests);
        }
        byte[] input = Bodies.inputs(sql, List.of(task.seq())).get(task.seq());
        Bodies.Result result = Bodies.results(sql, List.of(task.seq())).get(task.seq());
        return input == null || result == null ? null : new TrialTask(task, input, result.body(), requests);
    }

    public List<LedgerLines.Line> requestsOf(String step) {
        return requests.stream().filter(request -> request.step().equals(step)).toList();
    }
}
