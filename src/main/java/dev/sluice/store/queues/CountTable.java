package dev.sluice.store.queues;

import dev.sluice.model.Counts;
import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.UsageView;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.RunUsage;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.tenants.TenantTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * How many tasks each group and each queue has, so that nothing needs to count rows. Once there are tenants, each has
 * totals of its own besides everyone's, whose queue's name is behind its {@link Tenant#tag}.
 */
public final class CountTable {
    /** The name under which the totals of all groups, or of all queues, are stored. */
    static final String ALL = "";

    /** The tasks that were active or finished after {@code afterEvent}. */
    public record Run(Counts counts, long afterEvent) {}

    /** A group's tasks in one queue, and bounds on the ids of their events. */
    public record Group(String group, String queue, Counts counts, long firstEvent, long lastEvent, long standing) {
        public Place place() {
            return new Place(standing, group, queue);
        }
    }

    /** A place in the list of groups, whose highest standing comes first. */
    public record Place(long standing, String group, String queue) {
        public static final Place START = new Place(Long.MAX_VALUE, "", "");
    }

    record RowKey(String group, String queue) {}

    record Delta(RowKey key, Counts counts, long firstEvent, long lastEvent) {
        /** The standing of a new row. For one that exists, {@link #ADD} applies the same rule. */
        long standingIfNew() {
            return key.group().equals(ALL) || counts.total() == 0
                    ? 0
                    : counts.active() > 0 ? TOP - lastEvent : lastEvent;
        }
    }

    /**
     * The list of groups is sorted by the column {@code standing}, highest first. For an idle group that is the id of its
     * last event. For an active one it is {@code TOP} minus the id of the event that made it active. So active groups
     * come first, the longest active on top, and their index entries do not change while they work.
     */
    private static final long TOP = 1L << 62;

    private static final long LOWEST_ACTIVE = TOP / 2;
    private static final String SELECT = """
            SELECT queued, processing, completed, failed, cancelled, incomplete, grp, queue, first_event, last_event, standing
            FROM counts""";

    /**
     * For a row that is active before and after, whose standing and current run therefore stay as they are. Without it,
     * commits of four tasks took 12% longer on either database.
     */
    private static final BulkStatement<Delta> ADD_WHILE_ACTIVE = columns().statement("""
            UPDATE counts SET queued = queued + ?3, processing = processing + ?4, completed = completed + ?5,
              failed = failed + ?6, cancelled = cancelled + ?7, incomplete = incomplete + ?8, last_event = ?9
            WHERE grp = ?1 AND queue = ?2 AND queued + processing > 0 AND queued + processing + ?3 + ?4 > 0""", """
            UPDATE counts SET queued = counts.queued + delta.queued, processing = counts.processing + delta.processing,
              completed = counts.completed + delta.completed, failed = counts.failed + delta.failed,
              cancelled = counts.cancelled + delta.cancelled, incomplete = counts.incomplete + delta.incomplete,
              last_event = delta.last_event
            FROM unnest(?::text[], ?::text[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[],
              ?::bigint[], ?::bigint[]) WITH ORDINALITY
              AS delta(grp, queue, queued, processing, completed, failed, cancelled, incomplete, last_event)
            WHERE counts.grp = ANY(ARRAY[delta.grp]) AND counts.queue = ANY(ARRAY[delta.queue])
              AND counts.queued + counts.processing > 0
              AND counts.queued + counts.processing + delta.queued + delta.processing > 0""");

    private static final BulkStatement<Delta> ADD = columns()
            .text("tenant", delta -> Tenant.of(delta.key().group()).prefix())
            .number("first_event", Delta::firstEvent)
            .number("standing", Delta::standingIfNew)
            .insertInto("counts", """
                    ON CONFLICT (grp, queue) DO UPDATE SET queued = counts.queued + excluded.queued,
                      processing = counts.processing + excluded.processing,
                      completed = counts.completed + excluded.completed, failed = counts.failed + excluded.failed,
                      cancelled = counts.cancelled + excluded.cancelled,
                      incomplete = counts.incomplete + excluded.incomplete, last_event = excluded.last_event,
                      standing = CASE
                        WHEN counts.grp = '' THEN 0
                        WHEN counts.queued + counts.processing + excluded.queued + excluded.processing > 0
                          THEN %s - excluded.last_event
                        WHEN counts.completed + counts.failed + counts.cancelled
                          + excluded.completed + excluded.failed + excluded.cancelled > 0 THEN excluded.last_event
                        ELSE 0 END""".formatted(TOP));

    private CountTable() {}

    private static BulkStatement.Builder<Delta> columns() {
        return BulkStatement.<Delta>of()
                .text("grp", delta -> delta.key().group())
                .text("queue", delta -> delta.key().queue())
                .number("queued", delta -> delta.counts().queued())
                .number("processing", delta -> delta.counts().processing())
                .number("completed", delta -> delta.counts().completed())
                .number("failed", delta -> delta.counts().failed())
                .number("cancelled", delta -> delta.counts().cancelled())
                .number("incomplete", delta -> delta.counts().incomplete())
                .number("last_event", Delta::lastEvent);
    }

    /** What a snapshot of the scope covers: every task of a group, or else the current run. */
    public static Run covered(Sql sql, Scope scope, long now) {
        if (scope.group() == null) {
            return RunTable.current(sql, totalsOf(sql, scope), now);
        }
        return new Run(groups(sql, scope).stream().map(Group::counts).reduce(Counts.NONE, Counts::plus), 0);
    }

    /** What the requests of those tasks have used. */
    public static UsageView usageOf(Sql sql, Scope scope, Run covered) {
        if (scope.group() != null) {
            return UsageTable.totals(sql, Set.of(), scope, LocalDate.EPOCH, LocalDate.MAX)
                    .get(0)
                    .view();
        }
        return covered.counts().total() == 0 ? UsageView.NONE : RunUsage.of(sql, totalsOf(sql, scope));
    }

    /** The rows of the scope's group or, if it names none, of its active groups. */
    public static List<Group> groups(Sql sql, Scope scope) {
        return scope.group() == null
                ? standingAbove(sql, LOWEST_ACTIVE, scope, Place.START, Integer.MAX_VALUE)
                : sql.list(SELECT + " WHERE grp = ?", CountTable::groupOf, scope.group()).stream()
                        .filter(group -> scope.covers(group.queue(), group.group()))
                        .toList();
    }

    /** The groups that have tasks: the active ones, longest active first, and then those that changed last. */
    public static List<Group> listed(Sql sql, Scope scope, Place after, int limit) {
        return standingAbove(sql, 0, scope, after, limit);
    }

    private static List<Group> standingAbove(Sql sql, long floor, Scope scope, Place after, int limit) {
        String queue = scope.queue();
        Tenant tenant = scope.tenant();
        return sql.list(
                SELECT + " WHERE " + (tenant == null ? "tenant <> ? AND " : "tenant = ? AND ")
                        + (queue == null ? "queue <> ?" : "queue = ?")
                        + " AND grp <> '' AND standing > ? AND (standing, grp, queue) < (?, ?, ?)"
                        + " ORDER BY standing DESC, grp DESC, queue DESC LIMIT ?",
                CountTable::groupOf,
                tenant == null ? Tenant.MARK : tenant.prefix(),
                queue == null ? ALL : queue,
                floor,
                after.standing(),
                after.group(),
                after.queue(),
                limit);
    }

    /** Every stored task, by its queue. */
    public static Map<String, Counts> byQueue(Sql sql) {
        return byQueue(sql, Scope.ALL);
    }

    /** The same for the scope's tenant. */
    public static Map<String, Counts> byQueue(Sql sql, Scope scope) {
        String all = totalsOf(sql, new Scope(scope.tenant(), null, null));
        return sql
                .list(
                        SELECT + " WHERE grp = '' AND queue > ? AND queue < ?",
                        CountTable::groupOf,
                        all,
                        all + Tenant.MARK)
                .stream()
                .collect(Collectors.toMap(row -> Tenant.shown(row.queue()), Group::counts));
    }

    /** Every stored task of the scope. */
    public static Counts stored(Sql sql, Scope scope) {
        return rows(sql, scope).stream().map(Group::counts).reduce(Counts.NONE, Counts::plus);
    }

    /** The rows that together count the scope. */
    public static List<Group> rows(Sql sql, Scope scope) {
        return scope.group() == null
                ? sql.list(SELECT + " WHERE grp = '' AND queue = ?", CountTable::groupOf, totalsOf(sql, scope))
                : groups(sql, scope);
    }

    /** The name of the totals of a scope that has no group. */
    private static String totalsOf(Sql sql, Scope scope) {
        Tenant tenant = TenantTable.widened(sql, scope).tenant();
        return (tenant == null ? "" : tenant.tag()) + (scope.queue() == null ? ALL : scope.queue());
    }

    /** Whether the totals of this name count the task. */
    static boolean includes(String totals, Task task) {
        String queue = Tenant.shown(totals);
        return (queue.equals(ALL) || queue.equals(task.spec().queue()))
                && (queue.equals(totals) || task.spec().tenant().owns(totals));
    }

    /** Gives {@code default} the totals that have been everyone's so far. */
    static void copyTotals(Sql sql) {
        sql.run("""
    INSERT INTO counts (grp, queue, queued, processing, completed, failed, cancelled, incomplete, first_event, last_event, standing)
    SELECT grp, ? || queue, queued, processing, completed, failed, cancelled, incomplete, first_event, last_event, standing
    FROM counts WHERE grp = ''""", Tenant.DEFAULT.tag());
    }

    /** Applies the deltas, and returns those whose rows were idle before or are idle now. */
    static List<Delta> add(Sql sql, List<Delta> deltas) {
        BitSet stayedActive = sql.matched(ADD_WHILE_ACTIVE, deltas);
        List<Delta> others = IntStream.range(0, deltas.size())
                .filter(i -> !stayedActive.get(i))
                .mapToObj(deltas::get)
                .toList();
        sql.each(ADD, others);
        return others;
    }

    private static Group groupOf(ResultSet row) throws SQLException {
        return new Group(
                row.getString(7), row.getString(8), countsOf(row), row.getLong(9), row.getLong(10), row.getLong(11));
    }

    static Counts countsOf(ResultSet row) throws SQLException {
        return new Counts(
                row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5), row.getLong(6));
    }
}
