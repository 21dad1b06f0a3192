package dev.sluice.openai;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.provider.Providers;
import dev.sluice.queue.RecordReader;
import dev.sluice.store.StoredBatch;
import dev.sluice.task.Json;
import dev.sluice.task.JsonFields;
import dev.sluice.task.JsonStrings;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Refusal;
import dev.sluice.task.RequestShape;
import dev.sluice.task.Submission;
import dev.sluice.task.Target;
import dev.sluice.task.Task;
import dev.sluice.task.TaskSpec;
import dev.sluice.task.TaskType;
import java.io.IOException;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A line of a batch's input file, and the task that it becomes. */
final class BatchLine {
    private static final int MAX_CUSTOM_ID = 2000;
    private static final Pattern PLAIN = Pattern.compile("[^\\p{Cc}\\p{Cs}]{1,160}");

    private final RecordReader.Slice slice;
    private @Nullable String customId;
    private @Nullable String method;
    private @Nullable String url;
    private @Nullable RequestShape shape;
    private byte[] body = {};

    private BatchLine(RecordReader.Slice slice) {
        this.slice = slice;
    }

    static Submission parse(RecordReader.Slice slice, StoredBatch batch, Providers providers) {
        var line = new BatchLine(slice);
        JsonFields.readObject(slice.bytes(), slice.offset(), slice.length(), "A line", line::read);
        return line.submission(batch, providers);
    }

    /** Null for a task that was put into the batch's group by other means. */
    static @Nullable String customIdOf(Task task) {
        String id = task.spec().id();
        String batch = task.spec().group();
        return id.startsWith(batch + ":")
                ? id.substring(batch.length() + 1)
                : id.startsWith(batch + "~") ? task.spec().title() : null;
    }

    /** A {@code custom_id} may be any string, and one that cannot be part of an id is hashed. */
    private static String taskId(String batch, String customId) {
        if (PLAIN.matcher(customId).matches()) {
            return batch + ":" + customId;
        }
        return batch + "~" + UUID.nameUUIDFromBytes(Json.write(json -> json.writeString(customId)));
    }

    private void read(String field, JsonParser json) throws IOException {
        if (json.currentToken() == JsonToken.VALUE_NULL) {
            return;
        }
        switch (field) {
            case "custom_id" -> customId = JsonFields.text(json);
            case "method" -> method = JsonFields.text(json);
            case "url" -> url = JsonFields.text(json);
            case "body" -> {
                int from = JsonFields.startOfObject(json);
                shape = RequestShape.read(json, new JsonStrings(slice.bytes(), slice.offset()));
                body = JsonFields.objectSince(from, json, slice.bytes(), slice.offset());
            }
            default -> throw JsonFields.unknown(field, "a batch's line");
        }
    }

    private Submission submission(StoredBatch batch, Providers providers) {
        TaskType type = batch.order().type();
        String name = required("custom_id", customId);
        if (name.codePointCount(0, name.length()) > MAX_CUSTOM_ID) {
            throw Refusal.badField("custom_id", "must have at most " + MAX_CUSTOM_ID + " characters");
        }
        if (!required("method", method).equalsIgnoreCase("POST")) {
            throw Refusal.badField("method", "must be POST");
        }
        if (!required("url", url).equals(BatchOrders.urlOf(type))) {
            throw Refusal.badField("url", "must be the batch's endpoint, " + BatchOrders.urlOf(type))
                    .coded("invalid_url");
        }
        RequestShape request = required("body", shape);
        if (request.stream()) {
            throw Refusal.badField("body.stream", "cannot be true in a batch").coded("streaming_unsupported");
        }
        Target target = request.target(Objects.requireNonNull(type.endpoint()), body.length, "body.model");
        try {
            providers.require(target.model(), "body.model");
        } catch (Refusal unknown) {
            throw unknown.coded("model_not_found");
        }
        var spec = new TaskSpec(
                taskId(batch.id(), name),
                type,
                name,
                QueueSettings.BULK,
                batch.id(),
                0,
                TaskSpec.DEFAULT_MAX_RETRIES,
                TaskSpec.DEFAULT_TIMEOUT_MS,
                0,
                0,
                null,
                batch.order().keyName(),
                body.length,
                batch.order().traceparent());
        return new Submission(spec, target, body, slice.line());
    }

    private static <T> T required(String field, @Nullable T value) {
        if (value == null) {
            throw Refusal.badField(field, "is required").coded("missing_required_parameter");
        }
        return value;
    }
}
