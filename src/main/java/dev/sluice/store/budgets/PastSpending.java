package dev.sluice.store.budgets;

import dev.sluice.model.Budget;
import dev.sluice.model.Budget.Unit;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.UsageTable;
import java.time.LocalDate;
import java.util.Set;
import java.util.stream.Stream;

/** What a scope had used before its budget was set. */
final class PastSpending {
    /** The rows of a scope, in a table that has {@code queue} and {@code grp}, and the same in the sums of usage. */
    private record Filter(String condition, Scope usage, String... names) {
        static Filter of(BudgetScope scope) {
            String name = scope.name();
            return switch (scope.kind()) {
                case QUEUE -> new Filter("queue = ?", new Scope(name, null), name);
                case GROUP -> new Filter("grp = ?", new Scope(null, name), name);
                case TENANT -> {
                    var tenant = new Tenant(name);
                    yield new Filter("grp >= ? AND grp < ?", Scope.of(tenant), tenant.prefix(), tenant.end());
                }
            };
        }

        long sum(Sql sql, String column, String tableAndWhere, long since) {
            return sql.number(
                    "SELECT sum(" + column + ") FROM " + tableAndWhere + " day >= ? AND " + condition,
                    Stream.concat(Stream.of(since), Stream.of(names)).toArray());
        }
    }

    private PastSpending() {}

    /** Gives an empty budget the balance of its period so far. */
    static Budget countedIn(Sql sql, Budget empty) {
        Filter scope = Filter.of(empty.scope());
        long since = empty.since();
        String open = "reservations WHERE holder >= 0 AND";
        if (empty.unit() == Unit.TOKENS) {
            long reserved = scope.sum(sql, "tokens", open, since);
            long counted = sql.number(
                    "SELECT tokens_used FROM queues WHERE name = ?",
                    empty.scope().name());
            return empty.plus(counted - reserved, reserved);
        }
        long known = UsageTable.totals(sql, Set.of(), scope.usage(), LocalDate.ofEpochDay(since), LocalDate.MAX)
                .get(0)
                .usage()
                .cost()
                .ceilPicos();
        return empty.plus(known, scope.sum(sql, "money", open, since))
                .plus(scope.sum(sql, "money", "reservations WHERE holder < 0 AND", since), 0)
                .plus(scope.sum(sql, "money", "assumed_costs WHERE", since), 0);
    }

    /** Notes a charge that the sums of usage lack. */
    static void assume(Sql sql, ReservationTable.Row request, long money) {
        sql.run(
                "INSERT INTO assumed_costs (grp, queue, day, money) VALUES (?, ?, ?, ?)"
                        + " ON CONFLICT (grp, queue, day) DO UPDATE SET money = assumed_costs.money + excluded.money",
                request.group(),
                request.queue(),
                request.day(),
                money);
    }
}
