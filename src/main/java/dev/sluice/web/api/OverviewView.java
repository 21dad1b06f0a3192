package dev.sluice.web.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.provider.routing.ProviderReport;
import dev.sluice.tracker.CountsView;
import dev.sluice.tracker.Snapshot;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "What the dashboard's first page shows. For a tenant, `queues` and `providers` are empty.")
record OverviewView(
        Instant at,
        @Schema(description = "Of every stored task.") CountsView counts,
        Snapshot progress,
        List<QueueProgress> queues,

        @Schema(description = "A few groups, active ones first.")
        List<GroupProgress> groups,

        @Schema(implementation = ProviderReport.ProviderView[].class)
        JsonNode providers) {

    record QueueProgress(
            @JsonUnwrapped QueueView queue,
            CountsView counts,

            @Schema(description = "Null while the queue is idle.") @Nullable
            Snapshot progress) {}

    @RegisterForReflection
    record GroupProgress(String tenant, String group, List<String> queues, Snapshot progress) {}
}
