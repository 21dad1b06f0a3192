package dev.sluice.store.budgets;

import dev.sluice.model.Budget;
import dev.sluice.model.Budget.Unit;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.BudgetScope.Kind;
import dev.sluice.model.Renewal;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Budgets and their balances. A balance is read as it was last written, which may be in an earlier period. */
public final class BudgetTable {
    /** Every replica keeps all budgets in memory. */
    private static final int MOST_GROUP_BUDGETS = 10_000;

    private static final String SELECT =
            "SELECT kind, name, unit, amount, renewal, since, spent, reserved, wanted_until, version FROM budgets";
    private static final String BY_KEY = " WHERE kind = ? AND name = ? AND unit = ?";

    private BudgetTable() {}

    public static Map<Budget.Key, Budget> all(Sql sql) {
        return changedAfter(sql, -1).stream().collect(Collectors.toMap(Budget::key, Function.identity()));
    }

    /** By the queue's name. */
    public static Map<String, Budget> moneyOfQueues(Sql sql) {
        return sql.list(SELECT + " WHERE kind = 'QUEUE' AND unit = 'MONEY'", BudgetTable::read).stream()
                .collect(Collectors.toMap(budget -> budget.scope().name(), Function.identity()));
    }

    public static List<Budget> changedAfter(Sql sql, long version) {
        return sql.list(SELECT + " WHERE version > ?", BudgetTable::read, version);
    }

    public static @Nullable Budget find(Sql sql, Budget.Key key) {
        return sql.first(SELECT + BY_KEY, BudgetTable::read, columnsOf(key));
    }

    /** Refuses a new budget for which there is no room. Call it before the first write. */
    public static void requireRoom(Tx tx, BudgetScope scope) {
        if (scope.kind() != Kind.GROUP || tx.controls().budgets().containsKey(Budget.Key.money(scope))) {
            return;
        }
        Tenant owner = Tenant.of(scope.name());
        String count = "SELECT count(*) FROM budgets WHERE kind = 'GROUP' AND name >= ? AND name < ?";
        if (tx.sql().number(count, owner.prefix(), owner.end()) >= MOST_GROUP_BUDGETS) {
            throw ApiError.badField(
                    "budget", "can be set on at most 10,000 groups and jobs; set it to null on those that are done");
        }
    }

    /** Sets a limit. What the scope has used in the period counts, whether or not it had a budget then. */
    public static void set(Tx tx, Budget.Key key, long limit, Renewal renewal) {
        Budget known = tx.controls().budgets().get(key);
        if (known != null && known.limit() == limit && known.renewal() == renewal) {
            return;
        }
        tx.ledger().write();
        Budget balance = find(tx.sql(), key);
        if (balance == null || balance.renewal() != renewal) {
            var empty = new Budget(key, limit, renewal, 0, 0, 0, 0, 0);
            balance = PastSpending.countedIn(tx.sql(), empty.on(Renewal.dayOf(tx.now())));
        }
        save(
                tx.sql(),
                new Budget(key, limit, renewal, balance.since(), balance.spent(), balance.reserved(), 0, tx.nextSeq()));
        tx.controlsChanged();
    }

    public static void remove(Tx tx, Budget.Key key) {
        if (tx.controls().budgets().containsKey(key)) {
            tx.ledger().write();
            tx.sql().run("DELETE FROM budgets" + BY_KEY, columnsOf(key));
            tx.controlsChanged();
        }
    }

    /** The tenant's own budget, and those of its groups. */
    public static void removeAllOf(Tx tx, Tenant tenant) {
        tx.ledger().write();
        tx.sql()
                .run(
                        "DELETE FROM budgets WHERE kind = 'GROUP' AND name >= ? AND name < ?",
                        tenant.prefix(),
                        tenant.end());
        tx.sql().run("DELETE FROM budgets" + BY_KEY, columnsOf(Budget.Key.money(BudgetScope.of(tenant))));
        tx.controlsChanged();
    }

    static void save(Sql sql, Budget budget) {
        sql.run(
                """
                INSERT INTO budgets (kind, name, unit, amount, renewal, since, spent, reserved, wanted_until, version)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (kind, name, unit) DO UPDATE SET amount = excluded.amount, renewal = excluded.renewal,
                  since = excluded.since, spent = excluded.spent, reserved = excluded.reserved,
                  wanted_until = excluded.wanted_until, version = excluded.version""",
                budget.scope().kind().name(),
                budget.scope().name(),
                budget.unit().name(),
                budget.limit(),
                budget.renewal().name(),
                budget.since(),
                budget.spent(),
                budget.reserved(),
                budget.wantedUntil(),
                budget.version());
    }

    private static Object[] columnsOf(Budget.Key key) {
        return new Object[] {
            key.scope().kind().name(), key.scope().name(), key.unit().name()
        };
    }

    private static Budget read(ResultSet row) throws SQLException {
        var scope = new BudgetScope(Kind.valueOf(row.getString(1)), row.getString(2));
        return new Budget(
                new Budget.Key(scope, Unit.valueOf(row.getString(3))),
                row.getLong(4),
                Renewal.valueOf(row.getString(5)),
                row.getLong(6),
                row.getLong(7),
                row.getLong(8),
                row.getLong(9),
                row.getLong(10));
    }
}
