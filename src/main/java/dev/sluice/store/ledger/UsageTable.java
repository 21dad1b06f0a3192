package dev.sluice.store.ledger;

import static java.util.stream.Collectors.joining;

import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.Usage;
import dev.sluice.model.UsageView;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.store.write.Tx;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The sums that the {@link Ledger} keeps for each day. A commit adds only to {@code daily_usage}, which has a row for each
 * group. Those rows are later filed: moved into {@code usage_by_group} and summed into {@code usage_in_all}, so that a
 * total does not read a row for every group.
 */
public final class UsageTable {
    /** What the sums can be split by, in the order in which they are sorted. */
    public enum Dimension {
        DAY("day"),
        TENANT("tenant"),
        KEY("key_name"),
        MODEL("model"),
        PROVIDER("provider"),
        QUEUE("queue"),
        GROUP("grp");

        private final String column;

        Dimension(String column) {
            this.column = column;
        }
    }

    /** A label is a date, a tenant's prefix, or a name as it is stored, which is empty for none. */
    public record Total(Map<Dimension, String> labels, long requests, Usage usage) {
        public UsageView view() {
            return UsageView.of(usage, requests);
        }
    }

    /** How many rows one commit files. Fewer than this stay where they are. */
    private static final int CHUNK = 500;

    private static final String SUMS = "requests, " + UsageColumns.NAMES;
    private static final String ACCOUNT = "day, key_name, model, provider, queue";
    private static final String THROUGH_ROW = " FROM daily_usage WHERE (" + ACCOUNT + ", grp) <= (?, ?, ?, ?, ?, ?)";

    private UsageTable() {}

    /** The totals from one UTC day through another. With no dimension there is exactly one. */
    public static List<Total> totals(Sql sql, Set<Dimension> by, Scope scope, LocalDate from, LocalDate to) {
        List<Dimension> split = by.stream().sorted().toList();
        String columns = split.stream().map(dimension -> dimension.column).collect(joining(", "));
        String labels = by.isEmpty() ? "" : ", " + columns;
        String sources = labels.replace(Dimension.TENANT.column, prefixOfKey(sql) + " AS tenant");
        Tenant tenant = scope.group() == null ? TenantTable.widened(sql, scope).tenant() : null;
        String filed = scope.group() == null && !by.contains(Dimension.GROUP) ? "usage_in_all" : "usage_by_group";
        // Each filed table has an index of one stored name. The sum keeps a tenant's read off the index of days.
        String owned = filed.equals("usage_in_all") ? "key_name" : "grp";
        String filter =
                " WHERE " + (tenant == null ? "day" : "day + 0") + " BETWEEN ? AND ? AND queue = coalesce(?, queue)"
                        + (scope.group() != null
                                ? " AND grp = ?"
                                : tenant == null ? "" : " AND %1$s >= ? AND %1$s < ?".formatted(owned));
        List<@Nullable Object> arguments = new ArrayList<>();
        List<String> parts = new ArrayList<>();
        for (String table : List.of("daily_usage", filed)) {
            parts.add("SELECT " + SUMS + sources + " FROM " + table + filter);
            Collections.addAll(arguments, from.toEpochDay(), to.toEpochDay());
            arguments.add(scope.queue());
            if (scope.group() != null) {
                arguments.add(scope.group());
            } else if (tenant != null) {
                Collections.addAll(arguments, tenant.prefix(), tenant.end());
            }
        }
        return sql.list(
                "SELECT sum(requests), " + UsageColumns.SUMS + labels
                        + " FROM (" + String.join(" UNION ALL ", parts) + ") AS sums"
                        + (by.isEmpty() ? "" : " GROUP BY " + columns + " ORDER BY " + columns),
                row -> totalOf(row, split),
                arguments.toArray());
    }

    private static String prefixOfKey(Sql sql) {
        return "CASE WHEN key_name < '%s' THEN '' ELSE substr(key_name, 1, %s(key_name, '/')) END"
                .formatted(Tenant.MARK, sql.dialect("instr", "strpos"));
    }

    public static long chunksToFile(Sql sql) {
        return sql.number("SELECT count(*) FROM daily_usage") / CHUNK;
    }

    /** Files a chunk of the ledger's sums, if there is a whole one. Returns the rows filed. */
    public static int fileChunk(Tx tx) {
        Sql sql = tx.sql();
        Object[] last = sql.first(
                "SELECT " + ACCOUNT + ", grp FROM daily_usage ORDER BY " + ACCOUNT + ", grp LIMIT 1 OFFSET ?",
                row -> new Object[] {
                    row.getLong(1),
                    row.getString(2),
                    row.getString(3),
                    row.getString(4),
                    row.getString(5),
                    row.getString(6)
                },
                CHUNK - 1);
        if (last == null) {
            return 0;
        }
        sql.update(filing("usage_by_group", ACCOUNT + ", grp"), last);
        sql.update(filing("usage_in_all", ACCOUNT), last);
        return sql.update("DELETE" + THROUGH_ROW, last);
    }

    private static String filing(String table, String key) {
        return "INSERT INTO " + table + " AS filed (" + key + ", " + SUMS + ")"
                + " SELECT " + key + ", sum(requests), " + UsageColumns.SUMS + THROUGH_ROW
                + " GROUP BY " + key + " ON CONFLICT (" + key + ") DO UPDATE SET"
                + " requests = filed.requests + excluded.requests, "
                + UsageColumns.addingTo("filed");
    }

    private static Total totalOf(ResultSet row, List<Dimension> split) throws SQLException {
        Map<Dimension, String> labels = new EnumMap<>(Dimension.class);
        int column = 2 + UsageColumns.SIZE;
        for (Dimension dimension : split) {
            labels.put(
                    dimension,
                    dimension == Dimension.DAY
                            ? LocalDate.ofEpochDay(row.getLong(column)).toString()
                            : row.getString(column));
            column++;
        }
        return new Total(labels, row.getLong(1), UsageColumns.read(row, 2, 4));
    }
}
