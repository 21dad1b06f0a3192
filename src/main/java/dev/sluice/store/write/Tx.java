package dev.sluice.store.write;

import dev.sluice.model.Event;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.budgets.BudgetBook;
import dev.sluice.store.db.Head;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.EventTable;
import dev.sluice.store.events.Outbox;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.queues.CountChanges;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Commit.Change;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The writer's transaction, which many callers share. Every change of status goes through it, so that none is
 * committed without its event and its counts.
 */
public final class Tx {
    /** A row as it was read, and as it should be. */
    public record Move(Task from, Task to) {
        /** The same move from a version that no row has, so that it changes nothing. */
        public Move voided() {
            return new Move(from.withVersion(-1), to);
        }
    }

    private final Sql sql;
    private final Head head;
    private final long now;
    private final List<Change> changes = new ArrayList<>();
    private final List<Long> erasedTasks = new ArrayList<>();
    private final CountChanges counts;
    private final Ledger ledger;
    private Controls controls;
    private long lastSeq;
    private long lastEvent;
    private long epoch;
    private boolean erased;

    Tx(Sql sql, Head head, Controls controls, long now) {
        this.sql = sql;
        this.head = head;
        this.controls = controls;
        this.now = now;
        this.counts =
                new CountChanges(sql, head.lastEvent(), now, controls.tenants().any());
        this.ledger = new Ledger(sql, this::nextSeq, new BudgetBook(this));
        this.lastSeq = head.lastSeq();
        this.lastEvent = head.lastEvent();
        this.epoch = head.epoch();
    }

    public Sql sql() {
        return sql;
    }

    public long now() {
        return now;
    }

    /** The database's time, for leases. */
    public long sharedClock() {
        return head.clock();
    }

    public Controls controls() {
        return controls;
    }

    public Ledger ledger() {
        return ledger;
    }

    /** The epoch of the current dispatcher. One from an older epoch may start nothing. */
    public long epoch() {
        return epoch;
    }

    public long beginEpoch() {
        return ++epoch;
    }

    /** A number that nothing else in the store has or will have. */
    public long nextSeq() {
        return ++lastSeq;
    }

    public long lastEvent() {
        return lastEvent;
    }

    /** Stores the rows of new tasks, whose inputs the caller stores, and returns them with their versions. */
    public List<Task> add(List<Task> tasks) {
        List<Task> added = new ArrayList<>(tasks.size());
        for (Task task : tasks) {
            Task versioned = unlessClosed(task).withVersion(++lastEvent);
            added.add(versioned);
            record(versioned);
            counts.enter(versioned);
        }
        TaskTable.insert(sql, added);
        return added;
    }

    /**
     * Applies each move whose row still has the version that was read. Returns the new rows in the same order, with
     * null for each that someone else changed first.
     */
    public List<@Nullable Task> move(List<Move> moves) {
        List<Move> versioned = new ArrayList<>(moves.size());
        for (Move move : moves) {
            Task from = move.from();
            boolean cancelled = controls.massCancelOf(from) != null && move.to().status() != Status.CANCELLED;
            Task to = unlessClosed(move.to());
            long version = from.status() == to.status() ? from.version() : ++lastEvent;
            var numbered = new Move(from, to.withVersion(version));
            versioned.add(cancelled ? numbered.voided() : numbered);
        }
        BitSet applied = TaskTable.update(sql, versioned);
        List<@Nullable Task> rows = new ArrayList<>(moves.size());
        List<Long> retried = new ArrayList<>();
        List<Long> retriedWithSteps = new ArrayList<>();
        for (int i = 0; i < versioned.size(); i++) {
            Move move = versioned.get(i);
            rows.add(applied.get(i) ? move.to() : null);
            if (applied.get(i) && move.from().status() != move.to().status()) {
                record(move.to());
                // A retry drops the answer that failed the task. The finished parts of a task with steps stay.
                Status left = move.from().status();
                if (move.from().spec().type().hasSteps() && (left == Status.FAILED || left == Status.CANCELLED)) {
                    retriedWithSteps.add(move.from().seq());
                } else if (left == Status.FAILED) {
                    retried.add(move.from().seq());
                }
                // A mass cancel has counted its tasks as cancelled already.
                if (controls.massCancelOf(move.from()) == null) {
                    counts.leave(move.from());
                    counts.enter(move.to());
                } else {
                    counts.touch(move.to());
                }
            }
        }
        Bodies.deleteResults(sql, retried);
        Bodies.deleteStepsUntilRetry(sql, retriedWithSteps);
        return rows;
    }

    public @Nullable Task move(Task from, Task to) {
        return move(List.of(new Move(from, to))).get(0);
    }

    /** A task that would be queued in the group of a batch that is being stopped is cancelled instead. */
    private Task unlessClosed(Task task) {
        return task.status() == Status.QUEUED
                        && controls.closedGroups().contains(task.spec().group())
                ? task.cancelled(now)
                : task;
    }

    /** Notes that text was deleted, which must then leave the database's files too. */
    public void erasedText() {
        erased = true;
    }

    public void erased(Task task) {
        erasedText();
        erasedTasks.add(task.seq());
        counts.leave(task);
    }

    boolean hasErased() {
        return erased;
    }

    public CountChanges counts() {
        return counts;
    }

    public void controlsChanged() {
        controls = Controls.read(sql, controls.revision() + 1, controls.tenants());
    }

    private void record(Task task) {
        Failure failure = task.failure();
        var event = new Event(
                task.version(),
                task.seq(),
                task.spec().id(),
                task.status(),
                task.spec().queue(),
                task.spec().group(),
                failure == null ? null : failure.message(),
                now);
        changes.add(new Change(event, task));
    }

    /** Writes what was gathered. */
    Commit finish() {
        EventTable.insert(sql, changes);
        Outbox.follow(sql, changes);
        TaskEraser.eraseTraces(sql, erasedTasks);
        counts.write(lastEvent);
        ledger.write();
        sql.run(
                "UPDATE head SET last_seq = ?, last_event = ?, revision = ?, epoch = ?",
                lastSeq,
                lastEvent,
                controls.revision(),
                epoch);
        return new Commit(changes, controls, true);
    }
}
