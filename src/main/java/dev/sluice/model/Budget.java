package dev.sluice.model;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A limit on what a scope's requests use, and its balance in one period. A request reserves the most that it could use,
 * so that requests side by side cannot pass the limit, and gives back the rest with its answer.
 *
 * @param since the period's first day
 * @param wantedUntil until then tasks stand back for a live call that waits for room
 * @param version of two readings of one budget, the later has the higher
 */
public record Budget(
        Key key, long limit, Renewal renewal, long since, long spent, long reserved, long wantedUntil, long version) {
    public enum Unit {
        TOKENS,
        /** In 10^-12 dollars. */
        MONEY
    }

    public record Key(BudgetScope scope, Unit unit) {
        public static Key money(BudgetScope scope) {
            return new Key(scope, Unit.MONEY);
        }
    }

    /** What a request counts for, in each unit. */
    public record Amounts(long tokens, long money) {
        public static final Amounts NONE = new Amounts(0, 0);

        public long in(Unit unit) {
            return unit == Unit.TOKENS ? tokens : money;
        }

        public Amounts plus(Amounts other) {
            return new Amounts(sum(tokens, other.tokens), sum(money, other.money));
        }
    }

    /** Over every limit, and small enough that two of it do not overflow. */
    public static final long COUNTLESS = Long.MAX_VALUE / 2;

    /** Those that apply to a request of this queue and group, widest first. */
    public static List<Budget> over(String queue, String group, Function<Key, @Nullable Budget> find) {
        List<Budget> found = new ArrayList<>(2);
        for (BudgetScope scope : BudgetScope.around(queue, group)) {
            for (Unit unit : Unit.values()) {
                Budget budget = find.apply(new Key(scope, unit));
                if (budget != null) {
                    found.add(budget);
                }
            }
        }
        return found;
    }

    public static long sum(long one, long other) {
        return Math.min(COUNTLESS, Math.min(one, COUNTLESS) + Math.min(other, COUNTLESS));
    }

    public BudgetScope scope() {
        return key.scope();
    }

    public Unit unit() {
        return key.unit();
    }

    /** What would be left if the requests in flight turned out to use nothing. */
    public long unspent() {
        return Math.max(0, limit - spent);
    }

    public long free() {
        return Math.max(0, unspent() - reserved);
    }

    public long renewsAt() {
        return renewal.end(since);
    }

    /** As it stands on that day. A request that is still in flight stays with the period in which it was sent. */
    public Budget on(long day) {
        long first = renewal.firstDay(day);
        return first > since ? new Budget(key, limit, renewal, first, 0, 0, wantedUntil, version) : this;
    }

    /** Either change may be negative. */
    public Budget plus(long moreSpent, long moreReserved) {
        return new Budget(
                key, limit, renewal, since, sum(spent, moreSpent), sum(reserved, moreReserved), wantedUntil, version);
    }

    public Budget wanted(long until) {
        return new Budget(key, limit, renewal, since, spent, reserved, until, version);
    }

    public Budget withVersion(long next) {
        return new Budget(key, limit, renewal, since, spent, reserved, wantedUntil, next);
    }
}
