package dev.sluice.store.ledger;

import static java.util.stream.Collectors.joining;

import dev.sluice.model.Money;
import dev.sluice.model.Usage;
import dev.sluice.store.db.BulkStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;

/** How a {@link Usage} is stored and summed, in tasks' rows and in the tables of sums alike. */
public final class UsageColumns {
    private static final List<String> COUNTS = List.of(
            "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "reasoning_tokens", "costed");

    public static final String NAMES = String.join(", ", COUNTS) + ", cost_dollars, cost_attos";
    public static final int SIZE = COUNTS.size() + 2;

    // Ten fractions of a dollar would overflow, so their upper and lower nine digits are summed apart. The casts are
    // for PostgreSQL, whose sums are decimals.
    private static final String LOW_DIGITS = "CAST(sum(cost_attos % 1000000000) AS BIGINT)";
    private static final String NANOS =
            "(CAST(sum(cost_attos / 1000000000) AS BIGINT) + " + LOW_DIGITS + " / 1000000000)";

    /** The aggregate of each column, in the order of {@link #NAMES}. */
    public static final String SUMS =
            COUNTS.stream().map(name -> "sum(" + name + ")").collect(joining(", "))
                    + ", sum(cost_dollars) + " + NANOS + " / 1000000000"
                    + ", " + NANOS + " % 1000000000 * 1000000000 + " + LOW_DIGITS + " % 1000000000";

    private UsageColumns() {}

    public static <T> BulkStatement.Builder<T> add(BulkStatement.Builder<T> columns, Function<T, Usage> usage) {
        return columns.number("input_tokens", row -> usage.apply(row).inputTokens())
                .number("output_tokens", row -> usage.apply(row).outputTokens())
                .number("cached_tokens", row -> usage.apply(row).cachedTokens())
                .number("cache_write_tokens", row -> usage.apply(row).cacheWriteTokens())
                .number("reasoning_tokens", row -> usage.apply(row).reasoningTokens())
                .number("costed", row -> usage.apply(row).costed())
                .number("cost_dollars", row -> usage.apply(row).cost().dollars())
                .number("cost_attos", row -> usage.apply(row).cost().attos());
    }

    /** The assignments of an upsert that adds its row to the one that this table has. */
    static String addingTo(String table) {
        String attos = "(" + table + ".cost_attos + excluded.cost_attos)";
        return COUNTS.stream()
                        .map(name -> name + " = " + table + "." + name + " + excluded." + name)
                        .collect(joining(", "))
                + ", cost_dollars = " + table + ".cost_dollars + excluded.cost_dollars + " + attos + " / "
                + Money.ATTOS_A_DOLLAR
                + ", cost_attos = " + attos + " % " + Money.ATTOS_A_DOLLAR;
    }

    /** Reads {@link #NAMES} or {@link #SUMS}: the first two from the column {@code first}, and the rest from {@code rest}. */
    public static Usage read(ResultSet row, int first, int rest) throws SQLException {
        return new Usage(
                row.getLong(first),
                row.getLong(first + 1),
                row.getLong(rest),
                row.getLong(rest + 1),
                row.getLong(rest + 2),
                new Money(row.getLong(rest + 4), row.getLong(rest + 5)),
                row.getLong(rest + 3),
                Usage.Terms.USUAL);
    }
}
