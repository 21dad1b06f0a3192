package dev.sluice.store.remote;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Closes lines, each once: with its answer, or as never sent. A task is parked while it has an open line, and the commit
 * that closes its last makes it ready. An instance serves one transaction of the dispatcher's, which must then be given
 * the {@link #ready} tasks, since becoming ready leaves no event.
 */
public final class ParkedTasks {
    /** The name of a saved step that tells a task of any tier to look for lines. */
    public static final String INHERITED = "//lines";

    /** How a line ended. Its {@code charged} tokens count against a budget for good. */
    public record Result(RemoteLineTable.Answer answer, Ledger.Ending ending, long charged) {}

    private final Tx tx;
    private final List<Task> ready = new ArrayList<>();

    public ParkedTasks(Tx tx) {
        this.tx = tx;
    }

    public List<Task> ready() {
        return ready;
    }

    /** Settles those of these lines that are still open in the batch, and returns their ids. */
    public Set<Long> settle(long batch, Map<Long, Result> results) {
        List<RemoteLine> lines = RemoteLineTable.byIds(tx.sql(), List.copyOf(results.keySet())).stream()
                .filter(line -> line.batch() == batch)
                .toList();
        Map<Long, Task> tasks = tasksOf(lines);
        List<RemoteLineTable.Answer> kept = new ArrayList<>();
        List<Long> ofErasedTasks = new ArrayList<>();
        for (RemoteLine line : lines) {
            Result result = Objects.requireNonNull(results.get(line.id()));
            close(line, result.ending, result.charged);
            if (tasks.containsKey(line.task())) {
                kept.add(result.answer);
            } else {
                ofErasedTasks.add(line.id());
            }
        }
        RemoteLineTable.answer(tx.sql(), kept);
        RemoteLineTable.delete(tx.sql(), ofErasedTasks);
        wake(lines, tasks);
        return Set.copyOf(RemoteLineTable.idsOf(lines));
    }

    /** Puts a chunk of an ended batch's lines back on their piles. Returns whether there were any. */
    public boolean release(long batch) {
        List<RemoteLine> lines = RemoteLineTable.inBatch(tx.sql(), batch, 0);
        RemoteLineTable.release(tx.sql(), sift(lines));
        return !lines.isEmpty();
    }

    /** Of lines that no provider holds, drops those that are not to go in a batch any more, and returns the others. */
    public List<RemoteLine> sift(List<RemoteLine> lines) {
        Map<Long, Task> tasks = tasksOf(lines);
        List<RemoteLine> wanted = new ArrayList<>();
        List<RemoteLine> dropped = new ArrayList<>();
        for (RemoteLine line : lines) {
            Task task = tasks.get(line.task());
            long standardAfter = line.content().standardAfter();
            boolean stays = task != null
                    && !tx.controls().effective(task).status().finished()
                    && (standardAfter == 0 || standardAfter > tx.now());
            (stays ? wanted : dropped).add(line);
        }
        dropped.forEach(line -> close(line, Ledger.Ending.UNSENT, 0));
        RemoteLineTable.delete(tx.sql(), RemoteLineTable.idsOf(dropped));
        wake(dropped, tasks);
        return wanted;
    }

    private void close(RemoteLine line, Ledger.Ending ending, long charged) {
        tx.ledger().close(new Ledger.Settlement(line.id(), line.content().entry(), ending, charged));
    }

    private Map<Long, Task> tasksOf(List<RemoteLine> lines) {
        List<Long> seqs = lines.stream().map(RemoteLine::task).distinct().toList();
        return TaskTable.bySeqs(tx.sql(), seqs).stream().collect(Collectors.toMap(Task::seq, task -> task));
    }

    /** A task with no answer to collect waits for the quota of the request that it is to send again. */
    private void wake(List<RemoteLine> closed, Map<Long, Task> tasks) {
        Map<Long, RequestEstimate> asked = new HashMap<>();
        closed.forEach(line -> asked.put(line.task(), line.content().estimate()));
        if (closed.stream()
                .anyMatch(line -> tx.controls()
                        .closedGroups()
                        .contains(line.content().entry().group()))) {
            // A batch of Sluice's own API that is being stopped waits for these.
            tx.controlsChanged();
        }
        List<Long> seqs = List.copyOf(asked.keySet());
        Set<Long> awaiting = RemoteLineTable.awaiting(tx.sql(), seqs);
        Set<Long> withLines = RemoteLineTable.withLines(tx.sql(), seqs);
        List<Move> moves = new ArrayList<>();
        asked.forEach((seq, request) -> {
            Task task = tasks.get(seq);
            if (task != null && task.parked() && !awaiting.contains(seq)) {
                Task next = withLines.contains(seq)
                        ? task
                        : task.withNext(request.on(task.spec().tier().at(tx.now())));
                moves.add(new Move(task, next.queued(0, null)));
            }
        });
        tx.move(moves).stream().filter(Objects::nonNull).forEach(ready::add);
    }

    /** A task must not park if its last line was closed while it still ran, since nothing would wake it. */
    public static void keepAwake(Tx tx, List<Move> moves) {
        List<Long> parking = new ArrayList<>(0);
        for (Move move : moves) {
            if (move.to().parked()) {
                parking.add(move.to().seq());
            }
        }
        if (!parking.isEmpty()) {
            Set<Long> awaiting = RemoteLineTable.awaiting(tx.sql(), parking);
            moves.replaceAll(
                    move -> move.to().parked() && !awaiting.contains(move.to().seq())
                            ? new Move(move.from(), move.to().queued(0, null))
                            : move);
        }
    }

    /**
     * Keeps the lines of tasks that are about to be erased. The returned action gives them to the new tasks of the same
     * ids, which then wait for those lines and have their answers.
     */
    public static Consumer<List<Task>> bequeath(Tx tx, List<Task> replaced) {
        Set<Long> withLines = RemoteLineTable.withLines(
                tx.sql(), replaced.stream().map(Task::seq).toList());
        Map<String, Long> setAside = new HashMap<>();
        for (Task task : replaced) {
            if (withLines.contains(task.seq())) {
                RemoteLineTable.handOver(tx.sql(), task.seq(), -task.seq(), 0);
                setAside.put(task.spec().id(), -task.seq());
            }
        }
        return heirs -> heirs.forEach(heir -> {
            Long from = setAside.get(heir.spec().id());
            if (from != null) {
                TierChoice tier = heir.spec().tier();
                RemoteLineTable.handOver(
                        tx.sql(), from, heir.seq(), tier.tier() == Tier.BATCH ? tier.standardAfter() : tx.now());
                Bodies.saveStep(tx.sql(), heir.seq(), INHERITED, new byte[] {'1'});
            }
        });
    }
}
