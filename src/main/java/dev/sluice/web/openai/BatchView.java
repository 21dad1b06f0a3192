package dev.sluice.web.openai;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.sluice.batch.BatchUsage;
import dev.sluice.model.Counts;
import dev.sluice.model.Tenant;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.support.json.RawJson;
import io.quarkus.runtime.annotations.RegisterForReflection;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@JsonNaming(SnakeCaseStrategy.class)
@Schema(description = "Its times are seconds since 1970.")
public record BatchView(
        String id,
        @Schema(constValue = "batch") String object,
        String endpoint,

        @JsonInclude(NON_NULL) @Schema(description = "If the batch was given one.") @Nullable
        String model,

        String inputFileId,
        String completionWindow,
        @Schema(ref = "BatchStatus") String status,
        @Nullable String outputFileId,
        @Nullable String errorFileId,
        long createdAt,
        @Nullable Long inProgressAt,
        @Nullable Long expiresAt,
        @Nullable Long cancellingAt,
        @Nullable Long finalizingAt,
        @Nullable Long completedAt,
        @Nullable Long failedAt,
        @Nullable Long expiredAt,
        @Nullable Long cancelledAt,
        RequestCounts requestCounts,
        @Schema(ref = "BatchErrors") @Nullable RawJson errors,
        @Schema(ref = "BatchUsage") @Nullable RawJson usage,
        @Schema(ref = "Metadata") RawJson metadata) {

    record RequestCounts(long total, long completed, long failed) {}

    static BatchView read(Sql sql, StoredBatch batch) {
        if (batch.finishedAt() > 0) {
            return of(batch, batch.results().completed(), batch.results().failed());
        }
        Counts counts = CountTable.covered(sql, batch.tasks(), 0).counts();
        return of(batch, counts.completed(), counts.failed() + counts.cancelled());
    }

    static BatchView of(StoredBatch batch, long completed, long failed) {
        StoredBatch.Spec spec = batch.spec();
        return new BatchView(
                Tenant.shown(batch.id()),
                "batch",
                spec.type().url(),
                spec.model(),
                Tenant.shown(spec.inputFile()),
                spec.window(),
                batch.status(),
                shown(batch.results().outputFile()),
                shown(batch.results().errorFile()),
                batch.createdAt() / 1000,
                seconds(batch.startedAt()),
                seconds(batch.expiresAt()),
                seconds(batch.cancelledAt()),
                seconds(batch.finalizingAt()),
                endedAs("completed", batch),
                endedAs("failed", batch),
                endedAs("expired", batch),
                endedAs("cancelled", batch),
                new RequestCounts(batch.total(), completed, failed),
                RawJson.ofNullable(batch.errors()),
                RawJson.ofNullable(BatchUsage.shown(batch.results().usage(), batch.total())),
                new RawJson(spec.metadata()));
    }

    private static @Nullable String shown(@Nullable String file) {
        return file == null ? null : Tenant.shown(file);
    }

    private static @Nullable Long endedAs(String status, StoredBatch batch) {
        return batch.status().equals(status) ? seconds(batch.finishedAt()) : null;
    }

    static @Nullable Long seconds(long millis) {
        return millis == 0 ? null : millis / 1000;
    }
}
