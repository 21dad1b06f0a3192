package dev.sluice.tracker;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.model.Task;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.RawJson;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** What a task's summary leaves out. */
@RegisterForReflection
public record TaskBodies(
        @JsonInclude(NON_NULL) @Schema(ref = "Input") @Nullable
        RawJson input,

        @JsonInclude(NON_NULL) @Schema(ref = "TaskMetadata") @Nullable
        RawJson metadata,

        @JsonInclude(NON_NULL) @Schema(ref = "Result") @Nullable
        RawJson result) {

    public static final TaskBodies NONE = new TaskBodies(null, null, null);

    public static TaskBodies of(byte[] input, byte @Nullable [] metadata, byte @Nullable [] result) {
        return new TaskBodies(
                new RawJson(input), RawJson.ofNullable(metadata), result == null ? RawJson.NULL : new RawJson(result));
    }

    /** Two queries fetch those of all these tasks. */
    public static Function<Task, TaskBodies> load(Sql sql, List<Task> tasks) {
        List<Long> seqs = tasks.stream().map(Task::seq).toList();
        Map<Long, Bodies.Input> inputs = Bodies.inputsWithMetadata(sql, seqs);
        Map<Long, Bodies.Result> results = Bodies.results(sql, seqs);
        return task -> {
            Bodies.Input input = inputs.get(task.seq());
            Bodies.Result result = results.get(task.seq());
            return input == null
                    ? NONE
                    : of(input.body(), input.metadata(), result == null || !result.isAnswer() ? null : result.body());
        };
    }

    public static TaskBodies load(Sql sql, Task task) {
        return load(sql, List.of(task)).apply(task);
    }

    /** An input is stored on one line, but a result as it came, and providers indent theirs. */
    public TaskBodies onOneLine() {
        return result == null
                ? this
                : new TaskBodies(input, metadata, new RawJson(Json.oneLine(result.bytes(), 0, result.bytes().length)));
    }
}
