package dev.sluice.store;

import dev.sluice.task.Counts;
import dev.sluice.task.Scope;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How many tasks each group and each current run has, so that nothing needs to count rows. */
public final class CountTable {
    /** A run ends when nothing has been active for this long. */
    public static final long RUN_LINGERS_MS = 5000;

    static final String ALL_QUEUES = "";

    /** The tasks that were active or finished after {@code afterEvent}. */
    public record Run(String queue, Counts counts, long afterEvent, long idleSince) {}

    /** A group's tasks in one queue, and bounds on the ids of their events. */
    public record Group(String group, String queue, Counts counts, long firstEvent, long lastEvent) {}

    /** Where a group stands in the list of groups, whose highest rank comes first. */
    public record Place(long rank, String group, String queue) {
        public static final Place START = new Place(Long.MAX_VALUE, "", "");

        public static Place of(Group group) {
            return new Place(
                    group.lastEvent() + (group.counts().active() > 0 ? ACTIVE_RANK : 0), group.group(), group.queue());
        }
    }

    record Delta(CountChanges.Key key, Counts counts, long firstEvent, long lastEvent) {}

    /** Above any event's id. */
    private static final long ACTIVE_RANK = 1L << 61;

    private static final String RANK =
            "last_event + CASE WHEN queued + processing > 0 THEN " + ACTIVE_RANK + " ELSE 0 END";
    private static final String COUNTS = "queued, processing, completed, failed, cancelled";
    private static final String GROUPS = "SELECT " + COUNTS + ", grp, queue, first_event, last_event FROM counts";

    private static final Bulk<Delta> ADD = withCounts(Delta::counts)
            .text("grp", delta -> delta.key().group())
            .text("queue", delta -> delta.key().queue())
            .number("first_event", Delta::firstEvent)
            .number("last_event", Delta::lastEvent)
            .insertInto("counts", """
                    ON CONFLICT (grp, queue) DO UPDATE SET queued = counts.queued + excluded.queued,
                      processing = counts.processing + excluded.processing,
                      completed = counts.completed + excluded.completed, failed = counts.failed + excluded.failed,
                      cancelled = counts.cancelled + excluded.cancelled, last_event = excluded.last_event""");

    private static final Bulk<Run> SAVE_RUN = withCounts(Run::counts)
            .text("queue", Run::queue)
            .number("after_event", Run::afterEvent)
            .number("idle_since", Run::idleSince)
            .insertInto("runs", """
                    ON CONFLICT (queue) DO UPDATE SET queued = excluded.queued, processing = excluded.processing,
                      completed = excluded.completed, failed = excluded.failed, cancelled = excluded.cancelled,
                      after_event = excluded.after_event, idle_since = excluded.idle_since""");

    private CountTable() {}

    private static <T> Bulk.Builder<T> withCounts(Function<T, Counts> counts) {
        return Bulk.<T>of()
                .number("queued", row -> counts.apply(row).queued())
                .number("processing", row -> counts.apply(row).processing())
                .number("completed", row -> counts.apply(row).completed())
                .number("failed", row -> counts.apply(row).failed())
                .number("cancelled", row -> counts.apply(row).cancelled());
    }

    /** What a snapshot of the scope covers: every task of a group, or else the current run. */
    public static Run covered(Sql sql, Scope scope, long now) {
        String queue = scope.queue() == null ? ALL_QUEUES : scope.queue();
        if (scope.group() == null) {
            return run(sql, queue, now, Long.MAX_VALUE);
        }
        return new Run(queue, groups(sql, scope).stream().map(Group::counts).reduce(Counts.NONE, Counts::plus), 0, 0);
    }

    /** The queue's current run, or else an empty one that begins after {@code lastEvent}. */
    static Run run(Sql sql, String queue, long now, long lastEvent) {
        Run run = sql.first(
                "SELECT " + COUNTS + ", after_event, idle_since FROM runs WHERE queue = ?",
                row -> new Run(queue, countsOf(row), row.getLong(6), row.getLong(7)),
                queue);
        if (run == null || (run.idleSince() > 0 && now - run.idleSince() >= RUN_LINGERS_MS)) {
            return new Run(queue, Counts.NONE, lastEvent, 0);
        }
        return run;
    }

    /** The rows of the scope's group or, if it names none, all rows of the scope that have queued tasks. */
    public static List<Group> groups(Sql sql, Scope scope) {
        List<Group> groups = scope.group() == null
                ? sql.list(GROUPS + " WHERE queued > 0", CountTable::groupOf)
                : sql.list(GROUPS + " WHERE grp = ?", CountTable::groupOf, scope.group());
        return groups.stream()
                .filter(group -> scope.covers(group.queue(), group.group()))
                .toList();
    }

    /**
     * Named groups that have tasks: the active ones first, and then by their last change. It reads every row, since an
     * index on the rank would have to be rewritten by every commit.
     */
    public static List<Group> liveliest(Sql sql, @Nullable String queue, Place after, int limit) {
        return sql.list(
                GROUPS + " WHERE grp <> '' AND queue = coalesce(?, queue)"
                        + " AND queued + processing + completed + failed + cancelled > 0"
                        + " AND (" + RANK + ", grp, queue) < (?, ?, ?)"
                        + " ORDER BY " + RANK + " DESC, grp DESC, queue DESC LIMIT ?",
                CountTable::groupOf,
                queue,
                after.rank(),
                after.group(),
                after.queue(),
                limit);
    }

    /** Every stored task, by its queue. */
    public static Map<String, Counts> byQueue(Sql sql) {
        return sql
                .list(
                        "SELECT sum(queued), sum(processing), sum(completed), sum(failed), sum(cancelled), queue"
                                + " FROM counts GROUP BY queue",
                        row -> Map.entry(row.getString(6), countsOf(row)))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static Group groupOf(ResultSet row) throws SQLException {
        return new Group(row.getString(6), row.getString(7), countsOf(row), row.getLong(8), row.getLong(9));
    }

    private static Counts countsOf(ResultSet row) throws SQLException {
        return new Counts(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5));
    }

    static void add(Sql sql, List<Delta> deltas) {
        sql.each(ADD, deltas);
    }

    static void saveRuns(Sql sql, List<Run> runs) {
        sql.each(SAVE_RUN, runs);
    }
}
