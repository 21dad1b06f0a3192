package dev.sluice.batch;

import dev.sluice.intake.RecordReader;
import dev.sluice.intake.RequestLine;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Scope;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.provider.routing.Providers;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A line of a batch's input file, and the task that it becomes. */
final class BatchLine {
    private static final int MAX_CUSTOM_ID = 2000;
    private static final Pattern PLAIN = Pattern.compile("[^\\p{Cc}\\p{Cs}]{1,160}");

    private BatchLine() {}

    /** With no tier asked for, it is batch wherever the provider has that, since callers of this API expect its price. */
    static Submission parse(RecordReader.Slice slice, StoredBatch batch, @Nullable Tier asked, Providers providers) {
        RequestLine line = RequestLine.read(slice, batch.spec().model());
        String name = customId(line, slice);
        TaskType type = batch.spec().type();
        line.requireType(type);
        byte[] metadata = line.metadata();
        RequestEstimate request = line.target(type, providers);
        Tier usual = providers.offers(Tier.BATCH, type.endpoint(), request.model()) ? Tier.BATCH : Tier.STANDARD;
        TierChoice tier = TierChoice.of(asked == null ? usual : asked, 0);
        providers.requireOffer(tier.tier(), type.endpoint(), request.model());
        var spec = new TaskSpec(
                taskId(batch.id(), name),
                type,
                name,
                QueueSettings.BULK,
                batch.id(),
                0,
                TaskSpec.DEFAULT_MAX_RETRIES,
                TaskSpec.defaultTimeoutMs(tier.tier()),
                0,
                0,
                null,
                batch.spec().keyName(),
                Submission.storedBytes(line.body(), metadata),
                batch.spec().traceparent(),
                tier);
        var place = new Scope(spec.queue(), spec.group());
        return new Submission(
                spec, tier.applyTo(request, batch.createdAt()), line.body(), metadata, place, slice.line());
    }

    /** A bare request that has none is named after its place in the file. */
    private static String customId(RequestLine line, RecordReader.Slice slice) {
        String name = line.customId();
        if (name == null && line.isBare()) {
            return slice.item() > 0 ? "item-" + slice.item() : "line-" + slice.line();
        } else if (name == null) {
            throw RequestLine.missing("custom_id", "is required");
        } else if (name.codePointCount(0, name.length()) > MAX_CUSTOM_ID) {
            throw ApiError.badField("custom_id", "must have at most " + MAX_CUSTOM_ID + " characters");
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
