package dev.sluice.batch;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.sluice.model.Failure;
import dev.sluice.model.OpenAiError;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.LastRequests;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.RawJson;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A finished task as a line of its batch's output or error file. */
@RegisterForReflection
record ResultLine(
        Task task,
        String customId,
        byte @Nullable [] metadata,
        Bodies.@Nullable Result answer,
        @Nullable String requestId) {

    @JsonNaming(SnakeCaseStrategy.class)
    record LineView(
            String id,
            String customId,
            @JsonInclude(NON_NULL) @Nullable RawJson metadata,
            @Nullable LineResponse response,
            @Nullable LineError error) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record LineResponse(int statusCode, String requestId, RawJson body) {}

    record LineError(String code, String message) {}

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
        Map<Long, UncollectedAnswers.Answer> uncollected = UncollectedAnswers.of(sql, tasks);
        List<ResultLine> lines = new ArrayList<>(tasks.size());
        for (Task task : tasks) {
            String customId = BatchLine.customIdOf(task);
            UncollectedAnswers.Answer paid = uncollected.get(task.seq());
            if (customId != null && paid != null) {
                lines.add(new ResultLine(
                        paid.completed(), customId, metadata.get(task.seq()), paid.result(), paid.requestId()));
            } else if (customId != null) {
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
        Failure failure = failure(batch);
        return Json.write(Json.lines(List.of(new LineView(
                "batch_req_" + task.seq(),
                customId,
                RawJson.ofNullable(metadata),
                answer == null ? null : response(answer, failure),
                answer == null ? new LineError(failure.code(), failure.message()) : null))));
    }

    private LineResponse response(Bodies.Result result, Failure failure) {
        byte[] body = result.body();
        return new LineResponse(
                result.httpStatus(),
                Objects.requireNonNullElse(requestId, ""),
                new RawJson(result.isAnswer() ? Json.oneLine(body, 0, body.length) : errorBody(body, failure)));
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
        var error = OpenAiError.of(failure.message(), failure.code(), null, failure.code());
        try {
            JsonNode sent = Json.MAPPER.readTree(body);
            return sent.isObject() ? Json.bytes(sent) : Json.bytes(error);
        } catch (IOException notJson) {
            return Json.bytes(error);
        }
    }
}
