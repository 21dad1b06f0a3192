package dev.sluice.store.tasks;

import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.Backlog.LaneKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** How a queue's waiting tasks divide among its lanes, at a cost that does not grow with the backlog. */
public final class LaneSizes {
    /** The priority and the type are those of the lane's first task. */
    public record Size(LaneKey lane, int priority, TaskType type, long tasks) {
        private Size resized(LaneKey key, long count) {
            return new Size(key, priority, type, count);
        }
    }

    /** No count is kept by model, so a group of several models is counted row by row, up to this many for a lane. */
    private static final int ROWS_COUNTED = 1000;

    private LaneSizes() {}

    /** Looks at about {@code mostLanes} lanes. The tasks of any further groups are counted as having no group. */
    public static List<Size> of(Sql sql, String queue, long queued, int mostLanes) {
        Backlog.LanePage page = Backlog.sample(sql, queue, mostLanes);
        Map<String, List<Size>> byGroup = Backlog.firstOf(
                        sql, page.lanes().stream().limit(2L * mostLanes).map(Backlog.LaneHead::key))
                .map(LaneSizes::headedBy)
                .collect(Collectors.groupingBy(size -> size.lane().group(), HashMap::new, Collectors.toList()));
        List<Size> ungrouped = byGroup.remove("");
        List<Size> sizes = new ArrayList<>();
        Map<Tenant, Long> inGroups = new HashMap<>();
        byGroup.forEach((group, lanes) -> {
            if (!Tenant.shown(group).isEmpty()) {
                long tasks = CountTable.covered(sql, new Scope(queue, group), 0)
                        .counts()
                        .queued();
                inGroups.merge(Tenant.of(group), tasks, Long::sum);
                sizes.addAll(divide(sql, lanes, tasks));
            }
        });
        // A tenant's tasks with no group have no count of their own.
        byGroup.forEach((group, lanes) -> {
            if (Tenant.shown(group).isEmpty()) {
                Tenant tenant = Tenant.of(group);
                long tasks =
                        CountTable.stored(sql, new Scope(tenant, queue, null)).queued();
                sizes.addAll(divide(sql, lanes, tasks - inGroups.getOrDefault(tenant, 0L)));
            }
        });
        long rest = queued - sizes.stream().mapToLong(Size::tasks).sum();
        if (ungrouped != null) {
            sizes.addAll(divide(sql, ungrouped, rest));
        } else if (page.nextGroup() != null && !sizes.isEmpty()) {
            Size like = sizes.get(0);
            sizes.add(like.resized(new LaneKey(queue, "", like.lane().model(), Tier.STANDARD), rest));
        }
        return sizes;
    }

    private static long count(Sql sql, LaneKey lane) {
        return sql.number("""
                SELECT count(*) FROM (
                  SELECT 1 FROM tasks WHERE status = 0 AND due_at = 0 AND queue = ? AND grp = ? AND model = ? AND tier = ?
                  ORDER BY priority DESC, seq LIMIT ?) AS ready""", lane.and(ROWS_COUNTED));
    }

    /** When the last of the tasks that are in no lane yet falls due, or 0. */
    public static long lastDue(Sql sql) {
        return sql.number("SELECT max(due_at) FROM tasks WHERE due_at > 0");
    }

    private static Size headedBy(Task first) {
        return new Size(LaneKey.of(first), first.spec().priority(), first.spec().type(), 0);
    }

    /** Counts each short lane, and splits the rest of the total equally between those that are too long to count. */
    private static List<Size> divide(Sql sql, List<Size> lanes, long total) {
        if (lanes.size() == 1) {
            return List.of(lanes.get(0).resized(lanes.get(0).lane(), total));
        }
        List<Size> counted = lanes.stream()
                .map(size -> size.resized(size.lane(), count(sql, size.lane())))
                .toList();
        long uncounted = total - counted.stream().mapToLong(Size::tasks).sum();
        long tooLong =
                counted.stream().filter(size -> size.tasks() == ROWS_COUNTED).count();
        return counted.stream()
                .map(size -> size.tasks() < ROWS_COUNTED
                        ? size
                        : size.resized(size.lane(), ROWS_COUNTED + uncounted / tooLong))
                .toList();
    }
}
