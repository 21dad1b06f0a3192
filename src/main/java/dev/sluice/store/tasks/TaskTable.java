package dev.sluice.store.tasks;

import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Failure;
import dev.sluice.model.FinishReason;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.model.TokenDemand;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.UsageColumns;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tasks' rows: how they are written, and how they are found by key. */
public final class TaskTable {
    static final String COLUMNS = """
            seq, version, id, type, title, queue, grp, priority, max_retries, timeout_ms, not_before, deadline,
              callback_url, key_name, input_bytes, status, model, prompt_tokens, output_cap, request_bytes, due_at,
              owner, attempts, retries, free_retries, input_tokens, output_tokens, added_at, started_at, finished_at,
              error_code, error, traceparent, finish_reason, tier,
              cached_tokens, cache_write_tokens, reasoning_tokens, costed, cost_dollars, cost_attos, provider, bound_to,
              least_cap, asked_tier, standard_after""";
    static final String SELECT = "SELECT " + COLUMNS + " FROM tasks";

    private static final String SELECT_THROUGH_IDS =
            "SELECT " + COLUMNS + " FROM task_ids JOIN tasks ON seq BETWEEN task AND task";
    private static final KeyedStatement<String> BY_ID = KeyedStatement.byName(SELECT_THROUGH_IDS + " WHERE task_id %s");
    private static final KeyedStatement<Long> BY_SEQ = KeyedStatement.byNumber(SELECT + " WHERE seq %s");
    private static final KeyedStatement<Long> EXISTING = KeyedStatement.byNumber("SELECT seq FROM tasks WHERE seq %s");

    private static final BulkStatement<Task> INSERT =
            allColumns(Function.<Task>identity()).insertInto("tasks");
    private static final BulkStatement<Task> INSERT_ID = BulkStatement.<Task>of()
            .text("task_id", task -> task.spec().id())
            .number("task", Task::seq)
            .insertInto("task_ids");

    private static final BulkStatement<Move> UPDATE = withUsageIfUnchanged(changingColumns(Move::to)
                    .number("least_cap", move -> move.to().attemptCounts().leastCap()))
            .update("tasks");
    private static final BulkStatement<Move> ADVANCE = withUsageIfUnchanged(progressColumns(Move::to))
            .update("tasks", "due_at = 0", "error_code = NULL", "error = NULL");

    private TaskTable() {}

    /** Those of a new task, which has used nothing. */
    static <T> BulkStatement.Builder<T> allColumns(Function<T, Task> task) {
        return changingColumns(task)
                .number("seq", row -> task.apply(row).seq())
                .text("id", row -> task.apply(row).spec().id())
                .text("type", row -> task.apply(row).spec().type().wireName())
                .text("title", row -> Sql.quote(task.apply(row).spec().title()))
                .text("queue", row -> task.apply(row).spec().queue())
                .text("grp", row -> task.apply(row).spec().group())
                .text("tenant", row -> task.apply(row).spec().tenant().prefix())
                .number("priority", row -> task.apply(row).spec().priority())
                .number("max_retries", row -> task.apply(row).spec().maxRetries())
                .number("timeout_ms", row -> task.apply(row).spec().timeoutMs())
                .number("not_before", row -> task.apply(row).spec().notBefore())
                .text("callback_url", row -> task.apply(row).spec().callbackUrl())
                .text("key_name", row -> task.apply(row).spec().keyName())
                .number("input_bytes", row -> task.apply(row).spec().inputBytes())
                .text("traceparent", row -> task.apply(row).spec().traceparent())
                .number("input_tokens", row -> 0)
                .number("output_tokens", row -> 0)
                .number(
                        "asked_tier",
                        row -> task.apply(row).spec().tier().tier().code())
                .number("standard_after", row -> task.apply(row).spec().tier().standardAfter())
                .number("added_at", row -> task.apply(row).addedAt());
    }

    private static <T> BulkStatement.Builder<T> changingColumns(Function<T, Task> task) {
        return progressColumns(task)
                .number("deadline", row -> task.apply(row).spec().deadline())
                .text("model", row -> task.apply(row).next().model())
                .number("prompt_tokens", row -> task.apply(row).next().demand().promptTokens())
                .number("output_cap", row -> task.apply(row).next().demand().outputCap())
                .number("tier", row -> task.apply(row).next().tier().code())
                .number("request_bytes", row -> task.apply(row).next().bytes())
                .number("bound_to", row -> task.apply(row).next().boundTo())
                .number("due_at", row -> task.apply(row).dueAt())
                .number("retries", row -> task.apply(row).attemptCounts().retries())
                .number("free_retries", row -> task.apply(row).attemptCounts().freeRetries())
                .text("error_code", row -> failurePart(task.apply(row), Failure::code))
                .text("error", row -> Sql.quote(failurePart(task.apply(row), Failure::message)));
    }

    private static <T> BulkStatement.Builder<T> progressColumns(Function<T, Task> task) {
        return BulkStatement.<T>of()
                .number("version", row -> task.apply(row).version())
                .number("status", row -> task.apply(row).status().code())
                .number("finish_reason", row -> task.apply(row).finishReason().code())
                .number("owner", row -> task.apply(row).owner())
                .number("attempts", row -> task.apply(row).attemptCounts().attempts())
                .number("started_at", row -> task.apply(row).startedAt())
                .number("finished_at", row -> task.apply(row).finishedAt());
    }

    private static BulkStatement.Builder<Move> withUsageIfUnchanged(BulkStatement.Builder<Move> columns) {
        return UsageColumns.add(columns, move -> move.to().attemptCounts().usage())
                .text("provider", move -> move.to().attemptCounts().provider())
                .where("seq", move -> move.to().seq())
                .where("version", move -> move.from().version());
    }

    private static @Nullable String failurePart(Task task, Function<Failure, String> part) {
        return task.failure() == null ? null : part.apply(task.failure());
    }

    static Task read(ResultSet row) throws SQLException {
        var spec = new TaskSpec(
                row.getString(3),
                TaskType.named(row.getString(4)),
                Sql.unquote(row.getString(5)),
                row.getString(6),
                row.getString(7),
                row.getInt(8),
                row.getInt(9),
                row.getLong(10),
                row.getLong(11),
                row.getLong(12),
                row.getString(13),
                row.getString(14),
                row.getInt(15),
                row.getString(33),
                TierChoice.of(Tier.ofCode(row.getInt(45)), row.getLong(46)));
        String error = Sql.unquote(row.getString(32));
        return new Task(
                row.getLong(1),
                row.getLong(2),
                spec,
                Status.ofCode(row.getInt(16)),
                new RequestEstimate(
                        row.getString(17),
                        new TokenDemand(row.getInt(18), row.getInt(19), Tier.ofCode(row.getInt(35))),
                        row.getInt(20),
                        row.getLong(43)),
                row.getLong(21),
                row.getLong(22),
                new AttemptCounts(
                        row.getInt(23),
                        row.getInt(24),
                        row.getInt(25),
                        UsageColumns.read(row, 26, 36),
                        row.getString(42),
                        row.getInt(44)),
                row.getLong(28),
                row.getLong(29),
                row.getLong(30),
                error == null ? null : new Failure(row.getString(31), error),
                FinishReason.ofCode(row.getInt(34)));
    }

    public static @Nullable Task byId(Sql sql, String id) {
        return sql.first(SELECT_THROUGH_IDS + " WHERE task_id = ?", TaskTable::read, id);
    }

    /** The tasks that exist, in the order asked for. */
    public static List<Task> bySeqs(Sql sql, List<Long> seqs) {
        Map<Long, Task> found = keyedBySeq(sql, seqs);
        List<Task> tasks = new ArrayList<>(found.size());
        seqs.stream().map(found::get).filter(Objects::nonNull).forEach(tasks::add);
        return tasks;
    }

    static Map<Long, Task> keyedBySeq(Sql sql, List<Long> seqs) {
        Map<Long, Task> found = new HashMap<>();
        sql.lookUp(BY_SEQ, seqs, TaskTable::read).forEach(task -> found.put(task.seq(), task));
        return found;
    }

    /** The tasks that exist, by id. */
    public static Map<String, Task> byIds(Sql sql, List<String> ids) {
        Map<String, Task> found = new HashMap<>();
        sql.lookUp(BY_ID, ids, TaskTable::read)
                .forEach(task -> found.put(task.spec().id(), task));
        return found;
    }

    /** Those of these numbers that a stored task has. */
    public static Set<Long> existing(Sql sql, List<Long> seqs) {
        return Set.copyOf(sql.lookUp(EXISTING, seqs, row -> row.getLong(1)));
    }

    /** The tasks that exist, by id, to be changed. Any that a mass cancel has yet to reach is cancelled first. */
    public static Map<String, Task> current(Tx tx, List<String> ids) {
        Map<String, Task> found = new HashMap<>();
        for (Task task : tx.sql().lookUp(BY_ID, ids, TaskTable::read)) {
            Task effective = tx.controls().effective(task);
            found.computeIfAbsent(
                    task.spec().id(), id -> effective.status() == task.status() ? task : tx.move(task, effective));
        }
        return found;
    }

    public static void insert(Sql sql, List<Task> tasks) {
        sql.each(INSERT, tasks);
        sql.each(INSERT_ID, tasks);
    }

    /** Returns the positions of the moves that found their rows. */
    public static BitSet update(Sql sql, List<Move> moves) {
        return sql.matched(moves.stream().allMatch(TaskTable::onlyAdvances) ? ADVANCE : UPDATE, moves);
    }

    /**
     * Whether this is the usual move: a task that is one request starts or completes, which leaves its request, deadline
     * and retries as they are. Leaving those columns out saves PostgreSQL about 4% of a task's writes, and SQLite nothing.
     * Comparing the two rows would not tell, since a task with steps changes its row in memory before it writes.
     */
    private static boolean onlyAdvances(Move move) {
        Task task = move.to();
        return !task.spec().type().hasSteps()
                && (task.status() == Status.PROCESSING || task.status() == Status.COMPLETED);
    }
}
