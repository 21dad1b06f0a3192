package dev.sluice.store.batches;

import dev.sluice.model.Scope;
import dev.sluice.model.TaskType;
import org.jspecify.annotations.Nullable;

/**
 * A batch's row. Times are epoch milliseconds, and 0 means not yet.
 *
 * @param upload the upload that stages its tasks
 * @param cancelledAt when a cancel was asked for
 * @param expiredAt when its window ran out
 * @param throughEvent the last event that its result files take account of
 * @param errors why its input file was refused, as JSON
 */
public record StoredBatch(
        String id,
        Spec spec,
        long createdAt,
        long expiresAt,
        long upload,
        long total,
        long startedAt,
        long cancelledAt,
        long expiredAt,
        long finalizingAt,
        long throughEvent,
        long finishedAt,
        byte @Nullable [] errors,
        Results results) {

    /**
     * What the caller asked for.
     *
     * @param model for lines that name none
     * @param keepMs how long the result files are kept, or 0 for good
     */
    public record Spec(
            TaskType type,
            @Nullable String model,
            String inputFile,
            String window,
            byte[] metadata,
            String keyName,
            long keepMs,
            @Nullable String traceparent) {}

    /** What a finished batch leaves. {@code usage} is JSON. */
    public record Results(
            @Nullable String outputFile,
            @Nullable String errorFile,
            long completed,
            long failed,
            byte @Nullable [] usage) {}

    public Scope tasks() {
        return new Scope(null, id);
    }

    public boolean stopped() {
        return cancelledAt > 0 || expiredAt > 0;
    }

    /** By OpenAI's names. */
    public String status() {
        if (finishedAt > 0) {
            return errors != null ? "failed" : cancelledAt > 0 ? "cancelled" : expiredAt > 0 ? "expired" : "completed";
        } else if (cancelledAt > 0) {
            return "cancelling";
        }
        return startedAt == 0 ? "validating" : finalizingAt > 0 || expiredAt > 0 ? "finalizing" : "in_progress";
    }
}
