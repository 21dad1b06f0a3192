package dev.sluice.tracker;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sluice.model.Counts;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.UsageView;
import dev.sluice.model.Waiting;
import dev.sluice.model.WaitingView;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.OptionalDouble;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** How a scope stood at a time. */
@RegisterForReflection
@Schema(
        description =
                "Covers all of a group's tasks or, with no group, the current run, which ends after five idle seconds.")
public record Snapshot(
        @JsonIgnore long at,
        @JsonUnwrapped CountsView counts,
        UsageView usage,
        double tasksPerSecond,

        @Schema(description = "Null if nobody can say.") @Nullable
        Long etaSeconds,

        @Nullable WaitingView waiting,

        @Schema(description = "Running tasks, then the latest finished, then the next to start.")
        List<SnapshotTask> tasks) {

    record SnapshotTask(
            String id,
            String title,
            Status status,
            @JsonInclude(NON_NULL) @Nullable Long duration,

            @JsonInclude(NON_NULL) @Schema(description = "Of a failed task.") @Nullable
            String error) {
        static SnapshotTask of(Task task) {
            Failure failure = task.status() == Status.FAILED ? task.failure() : null;
            return new SnapshotTask(
                    Tenant.shown(task.spec().id()),
                    task.spec().shownTitle(),
                    task.status(),
                    task.duration(),
                    failure == null ? null : failure.message());
        }
    }

    static Snapshot of(
            long at,
            Counts counts,
            UsageView usage,
            double pace,
            OptionalDouble eta,
            @Nullable Waiting waiting,
            List<Task> tasks) {
        return new Snapshot(
                at,
                CountsView.of(counts),
                usage,
                counts.total() == 0 ? 0 : Math.round(pace * 1000) / 1000.0,
                etaSeconds(at, counts, eta, waiting),
                WaitingView.of(waiting),
                tasks.stream().map(SnapshotTask::of).toList());
    }

    private static @Nullable Long etaSeconds(long at, Counts counts, OptionalDouble eta, @Nullable Waiting waiting) {
        if (counts.active() == 0) {
            return 0L;
        }
        if (eta.isEmpty()
                || (waiting != null
                        && (waiting.reason().needsAttention() || waiting.reason() == Waiting.Reason.PROVIDER_BATCH))) {
            return null;
        }
        long wait = waiting == null || waiting.until() == Waiting.INDEFINITELY ? 0 : waiting.until() - at;
        return (long) Math.ceil(Math.max(eta.getAsDouble(), wait / 1000.0));
    }

    /** Whether there was work and none is left. */
    public boolean done() {
        return counts.total() > 0 && counts.active() == 0;
    }
}
