package dev.sluice.tracker;

import dev.sluice.model.Counts;
import io.quarkus.runtime.annotations.RegisterForReflection;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** Tasks by status, as the API shows them. */
@RegisterForReflection
public record CountsView(
        long total,
        long queued,
        long processing,
        long completed,
        long failed,
        long cancelled,

        @Schema(description = "Those of the completed that ended by `length` or `content_filter`.")
        long incomplete,

        @Schema(description = "Queued and processing.") long active) {
    public static CountsView of(Counts counts) {
        return new CountsView(
                counts.total(),
                counts.queued(),
                counts.processing(),
                counts.completed(),
                counts.failed(),
                counts.cancelled(),
                counts.incomplete(),
                counts.active());
    }
}
