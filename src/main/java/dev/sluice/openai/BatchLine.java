package dev.sluice.openai;

import dev.sluice.provider.Providers;
import dev.sluice.queue.RecordReader;
import dev.sluice.queue.RequestLine;
import dev.sluice.store.StoredBatch;
import dev.sluice.task.Json;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scope;
import dev.sluice.task.Submission;
import dev.sluice.task.Task;
import dev.sluice.task.TaskSpec;
import dev.sluice.task.TaskType;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A line of a batch's input file, and the task that it becomes. */
final class BatchLine {
    private static final int MAX_CUSTOM_ID = 2000;
    private static final Pattern PLAIN = Pattern.compile("[^\\p{Cc}\\p{Cs}]{1,160}");

    private BatchLine() {}

    static Submission parse(RecordReader.Slice slice, StoredBatch batch, Providers providers) {
        RequestLine line = RequestLine.read(slice, batch.order().model());
        String name = customId(line, slice);
        TaskType type = batch.order().type();
        line.requireType(type);
        byte[] metadata = line.metadata();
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
                Submission.storedBytes(line.body(), metadata),
                batch.order().traceparent());
        var place = new Scope(spec.queue(), spec.group());
        return new Submission(spec, line.target(type, providers), line.body(), metadata, place, slice.line());
    }

    /** A bare request that has none is named after its place in the file. */
    private static String customId(RequestLine line, RecordReader.Slice slice) {
        String name = line.customId();
        if (name == null && line.isBare()) {
            return slice.item() > 0 ? "item-" + slice.item() : "line-" + slice.line();
        } else if (name == null) {
            throw RequestLine.missing("custom_id", "is required");
        } else if (name.codePointCount(0, name.length()) > MAX_CUSTOM_ID) {
            throw Refusal.badField("custom_id", "must have at most " + MAX_CUSTOM_ID + " characters");
        }
        return name;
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
}
