package dev.sluice.batch;

import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.store.remote.RemoteLine;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.Chunks;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a provider's batch answered to tasks that were cancelled meanwhile. It is paid for, so the output file has it. */
final class UncollectedAnswers {
    /** {@code completed} is the task as it would be had it taken the answer. */
    record Answer(
            Task completed, Bodies.Result result, @Nullable String requestId) {}

    private UncollectedAnswers() {}

    /** The first of these tasks, up to and including the one whose answer fills {@code bytes}. */
    static List<Task> within(Sql sql, long bytes, List<Task> tasks) {
        Map<Long, Integer> sizes = linesOf(sql, tasks).stream()
                .collect(Collectors.toMap(RemoteLine::task, RemoteLine::bytes, Integer::sum));
        return Chunks.within(bytes, tasks, task -> sizes.getOrDefault(task.seq(), 0));
    }

    /** By task. */
    static Map<Long, Answer> of(Sql sql, List<Task> tasks) {
        List<RemoteLine> lines = linesOf(sql, tasks);
        Map<Long, byte[]> bodies = RemoteLineTable.bodies(sql, lines);
        Map<Long, Task> bySeq = tasks.stream().collect(Collectors.toMap(Task::seq, task -> task));
        Map<Long, Answer> answers = new HashMap<>();
        for (RemoteLine line : lines) {
            Ledger.Ending ending = LedgerLines.endingOf(sql, line.id());
            Task task = bySeq.get(line.task());
            byte[] body = bodies.get(line.id());
            if (task != null && body != null && ending.outcome().equals(Ledger.Ending.OK)) {
                Task completed = task.withAttemptCounts(task.attemptCounts().used(ending.spent()))
                        .completed(task.finishedAt());
                answers.put(
                        task.seq(),
                        new Answer(
                                completed,
                                new Bodies.Result(task.seq(), Bodies.Result.OK, body),
                                ending.providerRequestId()));
            }
        }
        return answers;
    }

    private static List<RemoteLine> linesOf(Sql sql, List<Task> tasks) {
        List<Long> cancelled = tasks.stream()
                .filter(task -> task.status() == Status.CANCELLED)
                .map(Task::seq)
                .toList();
        return RemoteLineTable.ofTasks(sql, cancelled).stream()
                .filter(RemoteLine::answered)
                .toList();
    }
}
