package dev.sluice.model;

import dev.sluice.support.json.Views;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "Why work is held back.")
public record WaitingView(
        Waiting.Reason reason,

        @Schema(description = "When Sluice will look again, if it knows.") @Nullable
        Instant until,

        String detail) {
    public static @Nullable WaitingView of(@Nullable Waiting waiting) {
        return waiting == null
                ? null
                : new WaitingView(waiting.reason(), Views.time(waiting.until()), waiting.detail());
    }
}
