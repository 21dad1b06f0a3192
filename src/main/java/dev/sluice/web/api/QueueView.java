package dev.sluice.web.api;

import dev.sluice.model.Budget;
import dev.sluice.model.QueueSettings;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.store.queues.QueueTable.Tokens;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "A queue's settings, as in `QueueSettings`, and what it has used.")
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

        @Schema(description = "Held by requests in flight.") long tokensReserved,
        @Nullable BudgetView budget) {
    /** What the queues have used, by name. */
    record Spending(Map<String, Tokens> tokens, Map<String, Budget> budgets, long now) {
        static Spending read(Sql sql, long now) {
            return new Spending(QueueTable.tokens(sql), BudgetTable.moneyOfQueues(sql), now);
        }
    }

    static QueueView of(QueueSettings queue, Spending spending) {
        Tokens own = spending.tokens().getOrDefault(queue.name(), Tokens.NONE);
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
                own.reserved(),
                BudgetView.of(spending.budgets().get(queue.name()), spending.now()));
    }

    private static @Nullable Long ifSet(long limit) {
        return limit == QueueSettings.UNLIMITED ? null : limit;
    }
}
