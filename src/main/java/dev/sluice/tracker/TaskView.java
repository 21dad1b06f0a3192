package dev.sluice.tracker;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.model.Delivery;
import dev.sluice.model.Failure;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A task as callers see it. Without an input it is a summary, which leaves out both bodies. */
public record TaskView(
        Task task,
        Bodies.@Nullable Input input,
        byte @Nullable [] result,
        @Nullable Waiting waiting,
        @Nullable Delivery callback) {

    /** These summaries with their inputs and results, which two queries fetch for all of them. */
    public static List<TaskView> withBodies(Sql sql, List<TaskView> summaries) {
        List<Long> seqs = summaries.stream().map(view -> view.task.seq()).toList();
        Map<Long, Bodies.Input> inputs = Bodies.inputsWithMetadata(sql, seqs);
        Map<Long, Bodies.Result> results = Bodies.results(sql, seqs);
        return summaries.stream()
                .map(view -> {
                    Bodies.Result result = results.get(view.task.seq());
                    byte[] answer = result == null || !result.isAnswer() ? null : result.body();
                    return new TaskView(view.task, inputs.get(view.task.seq()), answer, view.waiting, view.callback);
                })
                .toList();
    }

    public TaskView withBodies(Sql sql) {
        return withBodies(sql, List.of(this)).get(0);
    }

    /** An input is stored on one line, but a result as it came, and providers indent theirs. */
    public TaskView onOneLine() {
        return result == null
                ? this
                : new TaskView(task, input, Json.oneLine(result, 0, result.length), waiting, callback);
    }

    public byte[] toJson() {
        return Json.write(this::write);
    }

    public void write(JsonGenerator json) throws IOException {
        json.writeStartObject();
        writeSpec(json, task.spec());
        json.writeStringField("status", task.status().wireName());
        json.writeStringField("finishReason", task.finishReason().wireName());
        Json.time(json, "addedAt", task.addedAt());
        Json.time(json, "startedAt", task.startedAt());
        Json.time(json, "finishedAt", task.finishedAt());
        Json.number(json, "duration", task.duration());
        json.writeNumberField("attempts", task.attemptCounts().attempts());
        Usage.write(json, task.attemptCounts().usage());
        Failure failure = task.failure();
        json.writeStringField("error", failure == null ? null : failure.message());
        json.writeStringField("errorCode", failure == null ? null : failure.code());
        Waiting.write(json, "waiting", waiting);
        Delivery.write(json, callback);
        if (input != null) {
            json.writeFieldName("input");
            Json.raw(json, input.body());
            if (input.metadata() != null) {
                json.writeFieldName("metadata");
                Json.raw(json, input.metadata());
            }
            json.writeFieldName("result");
            if (result == null) {
                json.writeNull();
            } else {
                Json.raw(json, result);
            }
        }
        json.writeEndObject();
    }

    private static void writeSpec(JsonGenerator json, TaskSpec spec) throws IOException {
        json.writeStringField("id", spec.id());
        json.writeStringField("type", spec.type().wireName());
        json.writeStringField("title", spec.shownTitle());
        json.writeStringField("queue", spec.queue());
        json.writeStringField("group", spec.group().isEmpty() ? null : spec.group());
        json.writeNumberField("priority", spec.priority());
        json.writeNumberField("maxRetries", spec.maxRetries());
        if (spec.timeoutMs() % 1000 == 0) {
            json.writeNumberField("timeout", spec.timeoutMs() / 1000);
        } else {
            json.writeNumberField("timeout", spec.timeoutMs() / 1000.0);
        }
        Json.time(json, "notBefore", spec.notBefore());
        Json.time(json, "deadline", spec.deadline());
        json.writeStringField("callbackUrl", spec.callbackUrl());
    }
}
