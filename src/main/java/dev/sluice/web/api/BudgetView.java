package dev.sluice.web.api;

import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Money;
import dev.sluice.model.Renewal;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.db.Sql;
import dev.sluice.support.json.Views;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.math.BigDecimal;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "A budget in dollars, and its balance in the present period.")
public record BudgetView(
        BigDecimal usd,
        @Schema(enumeration = {"day", "month"}) @Nullable String per,
        BigDecimal spent,
        @Schema(description = "Held by requests in flight.") BigDecimal reserved,
        @Nullable Instant renewsAt) {
    static @Nullable BudgetView of(Sql sql, BudgetScope scope, long now) {
        return of(BudgetTable.find(sql, Budget.Key.money(scope)), now);
    }

    static @Nullable BudgetView of(@Nullable Budget stored, long now) {
        if (stored == null) {
            return null;
        }
        Budget budget = stored.on(Renewal.dayOf(now));
        return new BudgetView(
                Money.ofPicos(budget.limit()).decimal(),
                budget.renewal().per(),
                Money.ofPicos(budget.spent()).decimal(),
                Money.ofPicos(budget.reserved()).decimal(),
                Views.time(budget.renewsAt()));
    }
}
