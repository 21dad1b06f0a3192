package dev.sluice.store.ledger;

import dev.sluice.model.Scope;
import dev.sluice.model.Usage;
import dev.sluice.model.UsageView;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What each of many groups has used in each of its queues, read from the {@link UsageTable}'s sums at once. */
public final class GroupUsage {
    private static final List<KeyedStatement<String>> BY_GROUP = Stream.of("daily_usage", "usage_by_group")
            .map(table -> KeyedStatement.byName("SELECT grp, queue, sum(requests), "
                    + UsageColumns.SUMS.replace("%", "%%") + " FROM " + table + " WHERE grp %s GROUP BY grp, queue"))
            .toList();

    private record Sum(long requests, Usage usage) {}

    private final Map<Scope, Sum> sums = new HashMap<>();

    public GroupUsage(Sql sql, List<String> groups) {
        for (KeyedStatement<String> query : BY_GROUP) {
            sql.lookUp(
                            query,
                            groups,
                            row -> Map.entry(
                                    new Scope(row.getString(2), row.getString(1)),
                                    new Sum(row.getLong(3), UsageColumns.read(row, 4, 6))))
                    .forEach(found -> sums.merge(
                            found.getKey(),
                            found.getValue(),
                            (one, other) -> new Sum(one.requests + other.requests, one.usage.plus(other.usage))));
        }
    }

    public UsageView of(String group, String queue) {
        Sum sum = sums.get(new Scope(queue, group));
        return sum == null ? UsageView.NONE : UsageView.of(sum.usage, sum.requests);
    }
}
