package dev.sluice.tracker;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sluice.model.Delivery;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.UsageView;
import dev.sluice.model.Waiting;
import dev.sluice.model.WaitingView;
import dev.sluice.support.json.Views;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A task as callers see it. */
@RegisterForReflection
public record TaskView(
        String id,
        TaskType type,
        String title,
        String queue,
        @Nullable String group,
        int priority,
        int maxRetries,
        @Schema(description = "Seconds.") Number timeout,
        @Nullable Instant notBefore,
        @Nullable Instant deadline,
        Tier tier,
        @Nullable Instant standardAfter,
        @Nullable String callbackUrl,
        Status status,
        @Schema(ref = "FinishReason") @Nullable String finishReason,
        Instant addedAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,

        @Schema(description = "From its first start to its end.") @Nullable
        Long duration,

        @Schema(description = "Its rows in the ledger.") int attempts,

        @Schema(description = "Where its latest request went, and so who answered a completed task.") @Nullable
        String provider,

        @Nullable UsageView usage,

        @Schema(description = "Why it failed or, while it waits to retry, why its last attempt did.") @Nullable
        String error,

        @Schema(ref = "ErrorCode") @Nullable String errorCode,
        @Nullable WaitingView waiting,
        @Nullable CallbackView callback,
        @JsonUnwrapped TaskBodies bodies) {

    @Schema(description = "How the delivery stands, once a task with a `callbackUrl` has finished.")
    record CallbackView(
            @Schema(enumeration = {"pending", "delivered", "failed"})
            String status,

            int attempts,
            @Nullable Instant lastAttemptAt,
            @Nullable Instant nextAttemptAt,
            @Nullable String error) {
        static CallbackView of(Delivery delivery) {
            return new CallbackView(
                    delivery.dueAt() > 0 ? "pending" : delivery.error() == null ? "delivered" : "failed",
                    delivery.attempts(),
                    Views.time(delivery.lastAttemptAt()),
                    Views.time(delivery.dueAt()),
                    delivery.error());
        }
    }

    public static TaskView of(Task task, TaskBodies bodies, @Nullable Waiting waiting, @Nullable Delivery callback) {
        TaskSpec spec = task.spec();
        Failure failure = task.failure();
        return new TaskView(
                Tenant.shown(spec.id()),
                spec.type(),
                spec.shownTitle(),
                spec.queue(),
                Tenant.shownGroup(spec.group()),
                spec.priority(),
                spec.maxRetries(),
                seconds(spec.timeoutMs()),
                Views.time(spec.notBefore()),
                Views.time(spec.deadline()),
                spec.tier().tier(),
                Views.time(spec.tier().standardAfter()),
                spec.callbackUrl(),
                task.status(),
                task.finishReason().wireName(),
                Instant.ofEpochMilli(task.addedAt()),
                Views.time(task.startedAt()),
                Views.time(task.finishedAt()),
                task.duration(),
                task.attemptCounts().attempts(),
                task.attemptCounts().provider(),
                UsageView.of(task.attemptCounts()),
                failure == null ? null : failure.message(),
                failure == null ? null : failure.code(),
                WaitingView.of(waiting == null ? null : waiting.shownTo(spec.tenant())),
                callback == null ? null : CallbackView.of(callback),
                bodies);
    }

    /** Whole seconds are written without a fraction. */
    private static Number seconds(long millis) {
        if (millis % 1000 == 0) {
            return millis / 1000;
        }
        return millis / 1000.0;
    }
}
