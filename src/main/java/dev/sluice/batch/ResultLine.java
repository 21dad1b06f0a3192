package dev.sluice.batch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.LastRequests;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A finished task as a line of its batch's output or error file. */
record ResultLine(
        Task task,
        String customId,
        byte @Nullable [] metadata,
        Bodies.@Nullable Result answer,
        @Nullable String requestId) {
    /** The lines of those of these finished tasks that came from their batch's input file. */
    static List<ResultLine> load(Sql sql, List<Task> tasks) {
        List<Long> ran = tasks.stream()
                .filter(task -> task.status() != Status.CANCELLED)
                .map(Task::seq)
                .toList();
        Map<Long, Bodies.Result> results = Bodies.results(sql, ran);
        Map<Long, LastRequests.Last> requests = LastRequests.of(sql, ran);
        Map<Long, byte[]> metadata =
                Bodies.metadata(sql, tasks.stream().map(Task::seq).toList());
        List<ResultLine> lines = new ArrayList<>(tasks.size());
        for (Task task : tasks) {
            String customId = BatchLine.customIdOf(task);
            if (customId != null) {
                lines.add(of(
                        task, customId, metadata.get(task.seq()), results.get(task.seq()), requests.get(task.seq())));
            }
        }
        return lines;
    }

    /** An answer counts only if it completed the task, and an error's body if it came with the last request. */
    private static ResultLine of(
            Task task,
            String customId,
            byte @Nullable [] metadata,
            Bodies.@Nullable Result result,
            LastRequests.@Nullable Last last) {
        boolean current = result != null
                && (result.isAnswer()
                        ? task.status() == Status.COMPLETED
                        : last != null && last.status() == result.httpStatus());
        return new ResultLine(
                task, customId, metadata, current ? result : null, last == null ? null : last.providerRequestId());
    }

    byte[] toBytes(StoredBatch batch) {
        return Json.write(json -> {
            json.writeStartObject();
            json.writeStringField("id", "batch_req_" + task.seq());
            json.writeStringField("custom_id", customId);
            if (metadata != null) {
                json.writeFieldName("metadata");
                Json.raw(json, metadata);
            }
            if (answer == null) {
                json.writeNullField("response");
                Failure failure = failure(batch);
                json.writeObjectFieldStart("error");
                json.writeStringField("code", failure.code());
                json.writeStringField("message", failure.message());
                json.writeEndObject();
            } else {
                json.writeObjectFieldStart("response");
                json.writeNumberField("status_code", answer.httpStatus());
                json.writeStringField("request_id", Objects.requireNonNullElse(requestId, ""));
                json.writeFieldName("body");
                Json.raw(
                        json,
                        answer.isAnswer()
                                ? Json.oneLine(answer.body(), 0, answer.body().length)
                                : errorBody(answer.body(), failure(batch)));
                json.writeEndObject();
                json.writeNullField("error");
            }
            json.writeEndObject();
            json.writeRaw('\n');
        });
    }

    private Failure failure(StoredBatch batch) {
        Failure failure = task.failure();
        if (failure != null) {
            return failure.code().equals("timeout") ? new Failure("request_timeout", failure.message()) : failure;
        }
        return batch.expiredAt() > 0
                ? new Failure("batch_expired", "The batch's window ran out before this request was answered.")
                : new Failure("batch_cancelled", "The request was cancelled before it was answered.");
    }

    /** A proxy's error page is no JSON object, and gives way to one in OpenAI's shape. */
    private static byte[] errorBody(byte[] body, Failure failure) {
        ObjectNode error = Json.MAPPER.createObjectNode();
        error.putObject("error")
                .put("message", failure.message())
                .put("type", failure.code())
                .putNull("param")
                .put("code", failure.code());
        try {
            JsonNode sent = Json.MAPPER.readTree(body);
            return Json.bytes(sent.isObject() ? sent : error);
        } catch (IOException notJson) {
            return Json.bytes(error);
        }
    }
}
