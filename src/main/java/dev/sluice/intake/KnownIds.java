package dev.sluice.intake;

import dev.sluice.intake.Comparisons.Pair;
import dev.sluice.intake.Comparisons.WithStored;
import dev.sluice.intake.Comparisons.WithSubmitted;
import dev.sluice.model.Status;
import dev.sluice.model.StoredReferences;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.store.batches.BatchErasure;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.OriginTable;
import dev.sluice.store.tasks.StagedTasks;
import dev.sluice.store.tasks.StagedTasks.Staged;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Controls;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a submitted task is new, a duplicate or a conflict, given the ids that stored tasks, open uploads
 * and earlier lines have already. Lives for one write.
 */
public final class KnownIds {
    /** What a task may do about an id that is taken. */
    enum Rule {
        /** The same content is a duplicate. Other content replaces a failed or cancelled task. */
        ORDINARY,
        /** Other content replaces a completed task too. */
        REPLACE,
        /** A batch's lines: any repeat is a fault. */
        UNIQUE
    }

    /**
     * The tasks to store, how many were duplicates, the stored tasks that those repeat, and what is wrong with the
     * others. While any pair is {@code uncompared} there is no decision yet, and the rest is empty.
     */
    record Decision(
            List<Submission> fresh,
            int duplicates,
            List<Long> repeated,
            @Nullable ApiError refusal,
            List<Pair> uncompared) {}

    private static final long NO_UPLOAD = 0;

    private final Sql sql;
    private final Controls controls;
    private final long upload;
    private final LongPredicate repeatedBefore;
    private final Map<String, Staged> reserved;
    private final Map<String, Task> stored;
    private final Map<String, Submission> accepted = new HashMap<>();

    /** Looks up the ids of tasks that belong to no upload. */
    KnownIds(Tx tx, List<Submission> tasks) {
        this(tx, NO_UPLOAD, tasks, seq -> false);
    }

    /** {@code repeatedBefore} knows the stored tasks that earlier chunks of the upload have repeated. */
    KnownIds(Tx tx, long upload, List<Submission> tasks, LongPredicate repeatedBefore) {
        List<String> ids = idsOf(tasks);
        this.upload = upload;
        this.repeatedBefore = repeatedBefore;
        this.reserved = StagedTasks.reserved(tx, ids);
        this.stored = TaskTable.current(tx, ids);
        this.sql = tx.sql();
        this.controls = tx.controls();
    }

    /** For a dry run, which only reads, and so does not see uploads that are still arriving. */
    KnownIds(Sql sql, Controls controls, List<Submission> tasks, LongPredicate repeatedBefore) {
        this.upload = NO_UPLOAD;
        this.repeatedBefore = repeatedBefore;
        this.reserved = Map.of();
        this.stored = TaskTable.byIds(sql, idsOf(tasks));
        this.sql = sql;
        this.controls = controls;
        stored.replaceAll((id, task) -> controls.effective(task));
    }

    private static List<String> idsOf(List<Submission> tasks) {
        return tasks.stream().map(task -> task.spec().id()).toList();
    }

    public static ApiError reservedRefusal(String id) {
        return conflict("id \"" + id + "\" is part of a bulk request that is still arriving; try again after it");
    }

    /** The task that has this one's id now. */
    @Nullable
    Task stored(Submission task) {
        return stored.get(task.spec().id());
    }

    /** Unless it is refused, the fresh tasks are known to the next call. */
    Decision decide(List<Submission> tasks, Rule rule, Comparisons comparisons) {
        var contents = new Contents(comparisons, new ArrayList<>());
        Map<String, Submission> seen = new HashMap<>();
        List<Submission> fresh = new ArrayList<>(tasks.size());
        List<Long> repeated = new ArrayList<>();
        var faults = new InputErrors();
        for (int i = 0; i < tasks.size() && !faults.full(); i++) {
            Submission task = tasks.get(i);
            Task known = stored(task);
            try {

                controls.requireQueue(task.spec().queue());
                if (isNew(task, seen.putIfAbsent(task.spec().id(), task), rule, contents)) {
                    fresh.add(permitted(known == null ? task : task.replacing(known.spec())));
                } else if (known != null) {
                    repeated.add(known.seq());
                }
            } catch (ApiError refusal) {
                faults.add(refusal.status(), List.of(refusal.atLine(task.line())));
            }
        }
        if (!contents.uncompared().isEmpty()) {
            return new Decision(List.of(), 0, List.of(), null, contents.uncompared());
        }
        ApiError refusal = faults.refusal();
        if (refusal == null) {
            fresh.forEach(task -> accepted.put(task.spec().id(), task));
        }
        return new Decision(fresh, tasks.size() - fresh.size(), repeated, refusal, List.of());
    }

    private Submission permitted(Submission task) {
        controls.tenants().require(task.spec().tenant()).requireFor(task.spec(), task.first());
        if (task.spec().type() == TaskType.RESPONSES && controls.tenants().any()) {
            OriginTable.requireOwn(sql, task.spec().tenant(), StoredReferences.in(task.input()));
        }
        return task;
    }

    /** False for a duplicate. Throws for a conflict. {@code earlier} came with the same id in the same call. */
    private boolean isNew(Submission task, @Nullable Submission earlier, Rule rule, Contents contents) {
        String id = task.spec().id();
        Staged staged = reserved.get(id);
        if (staged != null && staged.upload() != upload) {
            throw reservedRefusal(id);
        }
        if (staged != null || earlier != null) {
            long line = staged != null
                    ? staged.line()
                    : Objects.requireNonNull(earlier).line();
            if (rule == Rule.UNIQUE) {
                throw ApiError.badField("custom_id", "repeats that of line " + line)
                        .coded("duplicate_custom_id");
            }
            boolean same = staged != null
                    ? contents.same(task, staged.task())
                    : contents.same(task, Objects.requireNonNull(earlier));
            return duplicateOrConflict(same, id, "line " + line, "");
        }
        Submission neighbour = accepted.get(id);
        if (neighbour != null) {
            return duplicateOrConflict(contents.same(task, neighbour), id, "a queued task", "; cancel that first");
        }
        Task known = stored.get(id);
        if (known == null) {
            return true;
        }
        boolean same = contents.same(task, known);
        if (repeatedBefore.test(known.seq())) {
            return duplicateOrConflict(same, id, "an earlier line", "");
        }
        boolean completed = known.status() == Status.COMPLETED;
        if (!same && known.status().finished() && (!completed || rule == Rule.REPLACE)) {
            BatchErasure.requireErasable(sql, known);
            return true;
        }
        return duplicateOrConflict(
                same,
                id,
                "a " + known.status().wireName() + " task",
                completed ? "; ?replace=true replaces it" : "; cancel that first");
    }

    static boolean duplicateOrConflict(boolean same, String id, String owner, String advice) {
        if (same) {
            return false;
        }
        throw conflict("id \"" + id + "\" belongs to " + owner + " with other content" + advice);
    }

    private static ApiError conflict(String message) {
        return new ApiError(409, message, List.of(new ApiError.Violation(0, "id", message)));
    }

    /** Takes a pair that is yet to be compared as equal, so that one write goes on to find all such pairs. */
    private record Contents(Comparisons comparisons, List<Pair> uncompared) {
        boolean same(Submission task, Submission other) {
            return task.spec().type() == other.spec().type() && same(new WithSubmitted(task, other));
        }

        boolean same(Submission task, Task other) {
            return task.spec().type() == other.spec().type() && same(new WithStored(task, other));
        }

        private boolean same(Pair pair) {
            Boolean same = comparisons.same(pair);
            if (same == null) {
                uncompared.add(pair);
            }
            return same == null || same;
        }
    }
}
