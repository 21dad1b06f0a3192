package dev.sluice.web.api;

import dev.sluice.model.QueueSettings;
import dev.sluice.store.queues.QueueTable.Tokens;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "A queue's settings, as in `QueueSettings`, and its tokens.")
public record QueueView(
        String name,
        @Nullable Long concurrency,
        @Nullable Long intervalCap,
        @Nullable Long interval,
        boolean carryoverIntervalCount,
        boolean strict,
        boolean paused,
        @Nullable Long tokenBudget,

        @Schema(description = "Since the queue was created.")
        long tokensUsed,

        @Schema(description = "Held by requests in flight.") long tokensReserved) {

    static QueueView of(QueueSettings queue, Map<String, Tokens> tokens) {
        Tokens own = tokens.getOrDefault(queue.name(), Tokens.NONE);
        return new QueueView(
                queue.name(),
                ifSet(queue.concurrency()),
                ifSet(queue.intervalCap()),
                ifSet(queue.interval()),
                queue.carryoverIntervalCount(),
                queue.strict(),
                queue.paused(),
                ifSet(queue.tokenBudget()),
                own.used(),
                own.reserved());
    }

    private static @Nullable Long ifSet(long limit) {
        return limit == QueueSettings.UNLIMITED ? null : limit;
    }
}
