package dev.sluice.store.tasks;

import dev.sluice.model.Task;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Tasks' inputs, results and saved steps: JSON, byte for byte as it came, by the task's number. */
public final class Bodies {
    /** {@code metadata} is the caller's own, and is never sent. */
    public record Input(long task, byte[] body, byte @Nullable [] metadata) {}

    /** With the status 200, a task's result or the parts of it that are finished. Otherwise the provider's error body. */
    public record Result(long task, int httpStatus, byte[] body) {
        public static final int OK = 200;

        public boolean isAnswer() {
            return httpStatus == OK;
        }
    }

    private static final BulkStatement<Input> INSERT_INPUT = BulkStatement.<Input>of()
            .number("task", Input::task)
            .bytes("body", Input::body)
            .bytes("metadata", Input::metadata)
            .insertInto("inputs");
    private static final BulkStatement<Result> INSERT_RESULT = BulkStatement.<Result>of()
            .number("task", Result::task)
            .number("http_status", Result::httpStatus)
            .bytes("body", Result::body)
            .insertInto("results");
    private static final KeyedStatement<Long> DELETE_RESULT =
            KeyedStatement.byNumber("DELETE FROM results WHERE task %s");
    private static final KeyedStatement<Long> INPUTS =
            KeyedStatement.byNumber("SELECT task, body FROM inputs WHERE task %s");
    private static final KeyedStatement<Long> WITH_METADATA =
            KeyedStatement.byNumber("SELECT task, body, metadata FROM inputs WHERE task %s");
    private static final KeyedStatement<Long> METADATA =
            KeyedStatement.byNumber("SELECT task, metadata FROM inputs WHERE task %s AND metadata IS NOT NULL");
    private static final KeyedStatement<Long> RESULTS =
            KeyedStatement.byNumber("SELECT task, http_status, body FROM results WHERE task %s");
    private static final KeyedStatement<Long> RESULT_SIZES =
            KeyedStatement.byNumber("SELECT task, length(body) FROM results WHERE task %s");
    private static final KeyedStatement<Long> STEP_NAMES =
            KeyedStatement.byNumber("SELECT task, name FROM steps WHERE task %s");
    private static final KeyedStatement<Long> DELETE_STEPS = KeyedStatement.byNumber("DELETE FROM steps WHERE task %s");

    /** Begins the name of a saved step that is dropped when its task is retried by hand. */
    public static final String UNTIL_RETRY = "!/";

    private static final KeyedStatement<Long> DELETE_STEPS_UNTIL_RETRY =
            KeyedStatement.byNumber("DELETE FROM steps WHERE substr(name, 1, 2) = '" + UNTIL_RETRY + "' AND task %s");

    private Bodies() {}

    public static void saveInputs(Sql sql, List<Input> inputs) {
        sql.each(INSERT_INPUT, inputs);
    }

    public static Map<Long, byte[]> inputs(Sql sql, List<Long> tasks) {
        return byTask(sql, INPUTS, tasks);
    }

    /** The metadata by task, of the tasks that have any. */
    public static Map<Long, byte[]> metadata(Sql sql, List<Long> tasks) {
        return byTask(sql, METADATA, tasks);
    }

    private static Map<Long, byte[]> byTask(Sql sql, KeyedStatement<Long> query, List<Long> tasks) {
        Map<Long, byte[]> found = new HashMap<>();
        sql.lookUp(query, tasks, row -> Map.entry(row.getLong(1), row.getBytes(2)))
                .forEach(entry -> found.put(entry.getKey(), entry.getValue()));
        return found;
    }

    public static Map<Long, Input> inputsWithMetadata(Sql sql, List<Long> tasks) {
        Map<Long, Input> inputs = new HashMap<>();
        sql.lookUp(WITH_METADATA, tasks, row -> new Input(row.getLong(1), row.getBytes(2), row.getBytes(3)))
                .forEach(input -> inputs.put(input.task(), input));
        return inputs;
    }

    public static Map<Long, Result> results(Sql sql, List<Long> tasks) {
        Map<Long, Result> results = new HashMap<>();
        sql.lookUp(RESULTS, tasks, row -> new Result(row.getLong(1), row.getInt(2), row.getBytes(3)))
                .forEach(result -> results.put(result.task(), result));
        return results;
    }

    /** The first of these tasks, up to and including the one whose input and result fill {@code bytes}. */
    public static List<Task> within(Sql sql, long bytes, List<Task> tasks) {
        return Chunks.within(bytes, tasks, sizes(sql, tasks));
    }

    /** Tells for each of these tasks the bytes of its input and result. */
    public static ToLongFunction<Task> sizes(Sql sql, List<Task> tasks) {
        Map<Long, Long> resultBytes = new HashMap<>();
        sql.lookUp(
                        RESULT_SIZES,
                        tasks.stream().map(Task::seq).toList(),
                        row -> Map.entry(row.getLong(1), row.getLong(2)))
                .forEach(size -> resultBytes.put(size.getKey(), size.getValue()));
        return task -> task.spec().inputBytes() + resultBytes.getOrDefault(task.seq(), 0L);
    }

    /** Replaces any that their tasks have already. */
    public static void saveResults(Sql sql, List<Result> results) {
        deleteResults(sql, results.stream().map(Result::task).toList());
        sql.each(INSERT_RESULT, results);
    }

    public static void deleteResults(Sql sql, List<Long> tasks) {
        sql.each(DELETE_RESULT, tasks);
    }

    public static void saveStep(Sql sql, long task, String name, byte[] body) {
        sql.run(
                "INSERT INTO steps (task, name, body) VALUES (?, ?, ?)"
                        + " ON CONFLICT (task, name) DO UPDATE SET body = excluded.body",
                task,
                name,
                body);
    }

    static Map<Long, List<String>> stepNames(Sql sql, List<Long> tasks) {
        Map<Long, List<String>> names = new HashMap<>();
        sql.lookUp(STEP_NAMES, tasks, row -> Map.entry(row.getLong(1), row.getString(2)))
                .forEach(step -> names.computeIfAbsent(step.getKey(), task -> new ArrayList<>())
                        .add(step.getValue()));
        return names;
    }

    public static byte @Nullable [] step(Sql sql, long task, String name) {
        return sql.first("SELECT body FROM steps WHERE task = ? AND name = ?", row -> row.getBytes(1), task, name);
    }

    public static void deleteStepsUntilRetry(Sql sql, List<Long> tasks) {
        sql.each(DELETE_STEPS_UNTIL_RETRY, tasks);
    }

    static void deleteSteps(Sql sql, List<Long> tasks) {
        sql.each(DELETE_STEPS, tasks);
    }
}
