package dev.sluice.store.tasks;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.model.Waiting;
import dev.sluice.store.db.Sql;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the waiting tasks: those that are ready, by lane, and those whose time has come. */
public final class Backlog {
    /** Tasks that wait for the same gate and the same quota, and run in one order. */
    public record LaneKey(String queue, String group, String model, Tier tier) {
        public static LaneKey of(Task task) {
            RequestEstimate next = task.next();
            return new LaneKey(task.spec().queue(), task.spec().group(), next.model(), next.tier());
        }

        /** The arguments of {@link #IN_LANE}, followed by these. */
        Object[] and(Object... more) {
            return Stream.concat(Stream.of(queue, group, model, tier.code()), Stream.of(more))
                    .toArray();
        }
    }

    /** A lane, and the priority of its first task. */
    public record LaneHead(LaneKey key, long priority) {}

    /** A place in a lane's order: higher priority first, then arrival. */
    public record Position(long priority, long seq) implements Comparable<Position> {
        public static final Position START = new Position(Integer.MAX_VALUE + 1L, 0);
        public static final Position END = new Position(Integer.MIN_VALUE - 1L, 0);

        public static Position of(Task task) {
            return new Position(task.spec().priority(), task.seq());
        }

        @Override
        public int compareTo(Position other) {
            return priority == other.priority ? Long.compare(seq, other.seq) : Long.compare(other.priority, priority);
        }
    }

    /** Up to so many of a lane's ready tasks after a position. */
    public record Stretch(LaneKey lane, Position after, int limit) {}

    /** {@code nextGroup} is null after the last page. */
    public record LanePage(List<LaneHead> lanes, @Nullable String nextGroup) {}

    private record Turn(Position position, int round) {}

    private static final String READY = " WHERE status = 0 AND due_at = 0 AND queue = ?";
    private static final String IN_LANE = READY + " AND grp = ? AND model = ? AND tier = ?";

    /** The condition of the index {@code tasks_turning_standard}. */
    private static final String ON_A_CHEAPER_TIER =
            " WHERE standard_after > 0 AND tier > 0 AND status = 0 AND request_bytes > 0";

    private static final int SAMPLED_FOR_AGE = 32;

    /** A sample takes whole groups, unless one has more models than this. */
    private static final int MOST_SAMPLED_OF_A_GROUP = 200;

    private Backlog() {}

    /** Some of the scope's lanes that have a ready task: all of them, or else at least {@code enough}. */
    public static List<LaneKey> lanes(Sql sql, Scope scope, int enough) {
        List<LaneHead> lanes = new ArrayList<>();
        for (String queue : TaskPages.queuesOf(sql, scope)) {
            if (scope.group() == null) {
                String first = scope.tenant() == null ? "" : scope.tenant().prefix();
                lanes.addAll(
                        lanesFrom(sql, queue, first, Math.max(1, enough - lanes.size()), scope, MOST_SAMPLED_OF_A_GROUP)
                                .lanes());
            } else {
                addLanes(sql, queue, scope.group(), MOST_SAMPLED_OF_A_GROUP, lanes);
            }
        }
        return lanes.stream().map(LaneHead::key).toList();
    }

    /** A queue's lanes from a group on, found by skipping along the index. */
    public static LanePage lanesFrom(Sql sql, String queue, String firstGroup, int enough) {
        return lanesFrom(sql, queue, firstGroup, enough, Scope.ALL, Integer.MAX_VALUE);
    }

    /** The same from the queue's beginning, at a cost that does not grow with a group's models. */
    static LanePage sample(Sql sql, String queue, int enough) {
        return lanesFrom(sql, queue, "", enough, Scope.ALL, MOST_SAMPLED_OF_A_GROUP);
    }

    private static LanePage lanesFrom(
            Sql sql, String queue, String firstGroup, int enough, Scope within, int mostOfAGroup) {
        List<LaneHead> lanes = new ArrayList<>();
        String group = firstGroup;
        while (group != null && lanes.size() < enough) {
            addLanes(sql, queue, group, mostOfAGroup, lanes);
            group = nextGroup(sql, queue, group, within.end());
        }
        return new LanePage(lanes, group);
    }

    private static void addLanes(Sql sql, String queue, String group, int most, List<LaneHead> lanes) {
        int before = lanes.size();
        for (LaneHead lane = nextLane(sql, new LaneKey(queue, group, "", Tier.BATCH));
                lane != null && lanes.size() - before < most;
                lane = nextLane(sql, lane.key())) {
            lanes.add(lane);
        }
    }

    private static @Nullable String nextGroup(Sql sql, String queue, String after, String end) {
        return sql.first(
                "SELECT grp FROM tasks" + READY + " AND grp > ? AND grp < ? ORDER BY grp, model LIMIT 1",
                row -> row.getString(1),
                queue,
                after,
                end);
    }

    private static @Nullable LaneHead nextLane(Sql sql, LaneKey after) {
        return sql.first(
                "SELECT model, tier, priority FROM tasks" + READY
                        + " AND grp = ? AND (model, tier) >= (?, ?) ORDER BY model, tier, priority DESC LIMIT 1",
                row -> new LaneHead(
                        new LaneKey(after.queue(), after.group(), row.getString(1), Tier.ofCode(row.getInt(2))),
                        row.getLong(3)),
                after.queue(),
                after.group(),
                after.model(),
                after.tier().code() + 1);
    }

    /** The first ready task of each lane that has one. */
    static Stream<Task> firstOf(Sql sql, Stream<LaneKey> lanes) {
        return load(sql, lanes.map(lane -> new Stretch(lane, Position.START, 1)).toList()).stream()
                .flatMap(List::stream);
    }

    /** Each stretch, in order. Their rows are read together, since a query for rows costs as much as several rows do. */
    public static List<List<Task>> load(Sql sql, List<Stretch> stretches) {
        List<List<Long>> seqs =
                stretches.stream().map(stretch -> seqsOf(sql, stretch)).toList();
        Map<Long, Task> rows =
                TaskTable.keyedBySeq(sql, seqs.stream().flatMap(List::stream).toList());
        return seqs.stream()
                .map(ofLane -> ofLane.stream().map(rows::get).toList())
                .toList();
    }

    private static List<Long> seqsOf(Sql sql, Stretch stretch) {
        Position after = stretch.after;
        // Two ranges, since the index falls by priority and rises by arrival.
        // The first keeps PostgreSQL off the primary key, as in TaskPages.
        List<Long> seqs = sql.list(
                "SELECT seq FROM tasks" + IN_LANE
                        + sql.dialect(" AND priority = coalesce(?, ?)", " AND priority BETWEEN ? AND ?")
                        + " AND seq > ? ORDER BY priority DESC, seq LIMIT ?",
                row -> row.getLong(1),
                stretch.lane.and(after.priority(), after.priority(), after.seq(), stretch.limit));
        if (seqs.size() < stretch.limit) {
            seqs.addAll(sql.list(
                    "SELECT seq FROM tasks" + IN_LANE + " AND priority < ? ORDER BY priority DESC, seq LIMIT ?",
                    row -> row.getLong(1),
                    stretch.lane.and(after.priority(), stretch.limit - seqs.size())));
        }
        return seqs;
    }

    /** A task of the lane that has not failed: near this place in it, from 0 to 1, or else as late as there is one. */
    public static @Nullable Task untried(Sql sql, LaneKey lane, double place) {
        String untried = TaskTable.SELECT + IN_LANE + " AND error_code IS NULL";
        Task last = sql.first(untried + " ORDER BY priority, seq DESC LIMIT 1", TaskTable::read, lane.and());
        if (last == null) {
            return null;
        }
        long priority = last.spec().priority();
        String from = untried
                + sql.dialect(
                        " AND priority = coalesce(?, ?) AND seq >= ? ORDER BY priority DESC, seq LIMIT 1",
                        " AND priority BETWEEN ? AND ? AND seq >= ? ORDER BY priority DESC, seq LIMIT 1");
        long first =
                sql.one(from, TaskTable::read, lane.and(priority, priority, 0)).seq();
        return sql.first(
                from, TaskTable::read, lane.and(priority, priority, first + (long) (place * (last.seq() - first))));
    }

    /** The tasks that would start first if these lanes took turns. */
    public static List<Task> nextToStart(Sql sql, List<LaneKey> lanes, int limit) {
        List<Turn> turns = new ArrayList<>();
        for (LaneKey lane : lanes) {
            List<Position> positions = sql.list(
                    "SELECT priority, seq FROM tasks" + IN_LANE + " ORDER BY priority DESC, seq LIMIT ?",
                    row -> new Position(row.getLong(1), row.getLong(2)),
                    lane.and(limit));
            for (int round = 0; round < positions.size(); round++) {
                turns.add(new Turn(positions.get(round), round));
            }
        }
        turns.sort(Comparator.<Turn>comparingLong(turn -> -turn.position().priority())
                .thenComparingInt(Turn::round)
                .thenComparing(Turn::position));
        return TaskTable.bySeqs(
                sql,
                turns.stream().limit(limit).map(turn -> turn.position().seq()).toList());
    }

    /**
     * Since when the queue's oldest ready task has been due. No index has that order, so this looks at the tasks that
     * came first and, in case those are all delayed, at the first of some lanes.
     */
    public static OptionalLong readySince(Sql sql, String queue) {
        var scope = new Scope(queue, null);
        return Stream.concat(
                        TaskPages.withStatus(sql, scope, Status.QUEUED, 0, SAMPLED_FOR_AGE).stream(),
                        firstOf(sql, lanes(sql, scope, SAMPLED_FOR_AGE).stream()))
                .filter(Task::ready)
                .mapToLong(task -> Math.max(task.addedAt(), task.spec().notBefore()))
                .min();
    }

    /** Delayed tasks that may start now. */
    public static List<Task> due(Sql sql, long now, int limit) {
        return sql.list(
                TaskTable.SELECT + " WHERE due_at > 0 AND due_at <= ? ORDER BY due_at LIMIT ?",
                TaskTable::read,
                now,
                limit);
    }

    /** Unfinished tasks that are past their deadline. */
    public static List<Task> expired(Sql sql, long now, int limit) {
        return sql.list(
                TaskTable.SELECT + " WHERE deadline > 0 AND status < 2 AND deadline <= ? ORDER BY deadline LIMIT ?",
                TaskTable::read,
                now,
                limit);
    }

    /** Waiting tasks whose {@code standardAfter} has come, and whose next request is still on a cheaper tier. */
    public static List<Task> turningStandard(Sql sql, long now, int limit) {
        return sql.list(
                TaskTable.SELECT + ON_A_CHEAPER_TIER + " AND standard_after <= ? ORDER BY standard_after LIMIT ?",
                TaskTable::read,
                now,
                limit);
    }

    /** When the next task falls due, expires or turns to the standard tier. */
    public static long nextDueOrDeadline(Sql sql) {
        long due = sql.number("SELECT min(due_at) FROM tasks WHERE due_at > 0");
        long deadline = sql.number("SELECT min(deadline) FROM tasks WHERE deadline > 0 AND status < 2");
        long turn = sql.number("SELECT min(standard_after) FROM tasks" + ON_A_CHEAPER_TIER);
        return LongStream.of(due, deadline, turn).filter(time -> time > 0).min().orElse(Waiting.INDEFINITELY);
    }
}
