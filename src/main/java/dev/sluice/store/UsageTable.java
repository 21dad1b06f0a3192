package dev.sluice.store;

import static java.util.stream.Collectors.joining;

import dev.sluice.task.Scope;
import dev.sluice.task.Usage;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads the sums that the {@link Ledger} keeps for each day. */
public final class UsageTable {
    /** What the sums can be split by, in the order in which they are sorted. */
    public enum Dimension {
        DAY("day"),
        KEY("key_name"),
        MODEL("model"),
        QUEUE("queue"),
        GROUP("grp");

        private final String column;

        Dimension(String column) {
            this.column = column;
        }
    }

    /** A label is a name, which is empty for none, or a date. */
    public record Total(Map<Dimension, String> labels, long requests, Usage usage) {}

    private UsageTable() {}

    /** The totals from one UTC day through another. With no dimension there is exactly one. */
    public static List<Total> totals(Sql sql, Set<Dimension> by, Scope scope, LocalDate from, LocalDate to) {
        List<Dimension> split = by.stream().sorted().toList();
        String columns = split.stream().map(dimension -> dimension.column).collect(joining(", "));
        return sql.list(
                "SELECT sum(requests), sum(input_tokens), sum(output_tokens)" + (by.isEmpty() ? "" : ", " + columns)
                        + " FROM daily_usage WHERE day BETWEEN ? AND ?"
                        + " AND queue = coalesce(?, queue) AND grp = coalesce(?, grp)"
                        + (by.isEmpty() ? "" : " GROUP BY " + columns + " ORDER BY " + columns),
                row -> totalOf(row, split),
                from.toEpochDay(),
                to.toEpochDay(),
                scope.queue(),
                scope.group());
    }

    private static Total totalOf(ResultSet row, List<Dimension> split) throws SQLException {
        Map<Dimension, String> labels = new EnumMap<>(Dimension.class);
        int column = 4;
        for (Dimension dimension : split) {
            labels.put(
                    dimension,
                    dimension == Dimension.DAY
                            ? LocalDate.ofEpochDay(row.getLong(column)).toString()
                            : row.getString(column));
            column++;
        }
        return new Total(labels, row.getLong(1), new Usage(row.getLong(2), row.getLong(3)));
    }
}
