package dev.sluice.store;

import dev.sluice.store.Commit.Change;
import dev.sluice.task.Event;
import dev.sluice.task.Scope;
import dev.sluice.task.Status;
import dev.sluice.task.Task;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The durable history of statuses. */
public final class EventTable {
    /**
     * A stretch of the history.
     *
     * @param through the cursor to go on from, which may be past the last event that matched
     * @param reset whether events after the cursor were forgotten, so that the stretch is empty and skips them
     */
    public record Page(List<Event> events, long through, boolean reset) {}

    /** The most ids that one read covers. */
    public static final int SPAN = 1000;

    private static final String BETWEEN =
            "SELECT id, task, task_id, status, queue, grp, error, at FROM events WHERE id > ? AND id <= ?";

    private static final Bulk<Change> INSERT = Bulk.<Change>of()
            .number("id", change -> change.event().id())
            .number("task", change -> change.event().taskSeq())
            .text("task_id", change -> change.event().taskId())
            .number("status", change -> change.event().status().code())
            .text("queue", change -> change.event().queue())
            .text("grp", change -> change.event().group())
            .text("error", change -> Sql.quote(change.event().error()))
            .number("at", change -> change.event().at())
            .insertInto("events", "");

    private EventTable() {}

    static void insert(Sql sql, List<Change> changes) {
        sql.each(INSERT, changes);
    }

    /** The scope's next events. A cursor of 0 means the oldest that is kept. */
    public static Page after(Sql sql, Scope scope, long cursor) {
        Head head = Head.read(sql);
        if ((cursor > 0 && cursor < head.forgottenEvent()) || cursor > head.lastEvent()) {
            return new Page(List.of(), head.forgottenEvent(), true);
        }
        long from = Math.max(cursor, head.forgottenEvent());
        long to = head.lastEvent();
        if (scope.group() != null) {
            List<CountTable.Group> groups = CountTable.groups(sql, scope);
            from = Math.max(
                    from,
                    groups.stream().mapToLong(g -> g.firstEvent() - 1).min().orElse(to));
            to = groups.stream().mapToLong(CountTable.Group::lastEvent).max().orElse(0);
        }
        long through = from + SPAN < to ? from + SPAN : head.lastEvent();
        List<Event> events = sql.list(
                BETWEEN + " AND queue = coalesce(?, queue) AND grp = coalesce(?, grp) ORDER BY id",
                EventTable::read,
                from,
                Math.min(through, to),
                scope.queue(),
                scope.group());
        return new Page(events, through, false);
    }

    /** What other replicas have committed between two ids. */
    static List<Change> changes(Sql sql, long after, long through) {
        List<Event> events = sql.list(BETWEEN + " ORDER BY id", EventTable::read, after, through);
        List<Long> queued = events.stream()
                .filter(event -> event.status() == Status.QUEUED)
                .map(Event::taskSeq)
                .toList();
        Map<Long, Task> byVersion = new HashMap<>();
        TaskTable.bySeqs(sql, queued).forEach(task -> byVersion.put(task.version(), task));
        return events.stream()
                .map(event -> new Change(event, byVersion.get(event.id())))
                .toList();
    }

    private static Event read(ResultSet row) throws SQLException {
        return new Event(
                row.getLong(1),
                row.getLong(2),
                row.getString(3),
                Status.ofCode(row.getInt(4)),
                row.getString(5),
                row.getString(6),
                Sql.unquote(row.getString(7)),
                row.getLong(8));
    }
}
