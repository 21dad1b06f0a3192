package dev.sluice.job;

import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.UsageView;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.RawJson;
import io.quarkus.runtime.annotations.RegisterForReflection;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A row with what the steps have made of it, as callers see it. */
@RegisterForReflection
public record RowResult(
        @Schema(ref = "AnyObject", description = "The cells, by column.")
        RawJson row,

        @Schema(ref = "AnyObject", description = "By step. Until the row is completed, only those that are finished.")
        RawJson outputs,

        @Schema(ref = "RowStatus") String status,
        @Nullable String error,
        @Schema(ref = "ErrorCode") @Nullable String errorCode,

        @Schema(description = "Of its last run. An answer that was kept from before counts for nothing.")
        UsageView usage) {
    private static final String PENDING = "pending";
    private static final byte[] NO_OUTPUTS = {'{', '}'};

    /** A pending row has no task. */
    static RowResult of(byte[] cells, byte @Nullable [] outputs, @Nullable Task task) {
        Failure failure = task == null ? null : task.failure();
        return new RowResult(
                new RawJson(cells),
                new RawJson(outputs == null ? NO_OUTPUTS : outputs),
                statusOf(task),
                failure == null ? null : failure.message(),
                failure == null ? null : failure.code(),
                task == null ? UsageView.NONE : UsageView.of(task.attemptCounts()));
    }

    static String statusOf(@Nullable Task task) {
        return task == null ? PENDING : task.status().wireName();
    }

    public static String checkStatus(String name) {
        if (!name.equals(PENDING)
                && Status.ALL.stream().noneMatch(status -> status.wireName().equals(name))) {
            throw ApiError.badField("status", "must be pending, queued, processing, completed, failed or cancelled");
        }
        return name;
    }
}
