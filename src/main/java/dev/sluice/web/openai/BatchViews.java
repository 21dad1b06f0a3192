package dev.sluice.web.openai;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.model.Counts;
import dev.sluice.store.batches.FileTable.StoredFile;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.support.json.Json;
import dev.sluice.web.http.Answers;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** Files, batches and lists of them as OpenAI writes them. */
public final class BatchViews {
    /** A batch with the counts of its tasks. */
    public record Progress(StoredBatch batch, long completed, long failed) {
        public static Progress of(Sql sql, StoredBatch batch) {
            if (batch.finishedAt() > 0) {
                return new Progress(
                        batch, batch.results().completed(), batch.results().failed());
            }
            Counts counts = CountTable.covered(sql, batch.tasks(), 0).counts();
            return new Progress(batch, counts.completed(), counts.failed() + counts.cancelled());
        }
    }

    private BatchViews() {}

    public static RestResponse<byte[]> file(StoredFile file) {
        return Answers.json(200, Json.write(json -> writeFile(json, file)));
    }

    public static RestResponse<byte[]> batch(Progress progress) {
        return Answers.json(200, Json.write(json -> writeBatch(json, progress)));
    }

    /** {@code found} has one item more than {@code limit} if there is another page. */
    public static <T> RestResponse<byte[]> list(
            List<T> found, int limit, Function<T, String> id, Answers.Item<T> writer) {
        List<T> page = found.subList(0, Math.min(limit, found.size()));
        return Answers.object(200, json -> {
            json.writeStringField("object", "list");
            Answers.writeList(json, "data", page, writer);
            // The Java SDK requires both, even of an empty page.
            json.writeStringField("first_id", page.isEmpty() ? "" : id.apply(page.get(0)));
            json.writeStringField("last_id", page.isEmpty() ? "" : id.apply(page.get(page.size() - 1)));
            json.writeBooleanField("has_more", found.size() > limit);
        });
    }

    public static void writeFile(JsonGenerator json, StoredFile file) throws IOException {
        json.writeStartObject();
        json.writeStringField("id", file.id());
        json.writeStringField("object", "file");
        json.writeNumberField("bytes", file.bytes());
        time(json, "created_at", file.createdAt());
        time(json, "expires_at", file.expiresAt());
        json.writeStringField("filename", file.filename());
        json.writeStringField("purpose", file.purpose());
        json.writeStringField("status", "processed");
        json.writeEndObject();
    }

    public static void writeBatch(JsonGenerator json, Progress progress) throws IOException {
        StoredBatch batch = progress.batch();
        json.writeStartObject();
        json.writeStringField("id", batch.id());
        json.writeStringField("object", "batch");
        json.writeStringField("endpoint", batch.order().type().url());
        if (batch.order().model() != null) {
            json.writeStringField("model", batch.order().model());
        }
        json.writeStringField("input_file_id", batch.order().inputFile());
        json.writeStringField("completion_window", batch.order().window());
        json.writeStringField("status", batch.status());
        json.writeStringField("output_file_id", batch.results().outputFile());
        json.writeStringField("error_file_id", batch.results().errorFile());
        time(json, "created_at", batch.createdAt());
        time(json, "in_progress_at", batch.startedAt());
        time(json, "expires_at", batch.expiresAt());
        time(json, "cancelling_at", batch.cancelledAt());
        time(json, "finalizing_at", batch.finalizingAt());
        for (String ending : List.of("completed", "failed", "expired", "cancelled")) {
            time(json, ending + "_at", batch.status().equals(ending) ? batch.finishedAt() : 0);
        }
        json.writeObjectFieldStart("request_counts");
        json.writeNumberField("total", batch.total());
        json.writeNumberField("completed", progress.completed());
        json.writeNumberField("failed", progress.failed());
        json.writeEndObject();
        raw(json, "errors", batch.errors());
        raw(json, "usage", batch.results().usage());
        raw(json, "metadata", batch.order().metadata());
        json.writeEndObject();
    }

    private static void time(JsonGenerator json, String field, long millis) throws IOException {
        Json.number(json, field, millis == 0 ? null : millis / 1000);
    }

    private static void raw(JsonGenerator json, String field, byte @Nullable [] value) throws IOException {
        json.writeFieldName(field);
        if (value == null) {
            json.writeNull();
        } else {
            Json.raw(json, value);
        }
    }
}
