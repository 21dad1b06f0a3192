package dev.sluice.store.events;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.Event;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Head;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Commit.Change;
import dev.sluice.support.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The durable history of statuses. Each task has at least three events, so they are stored several to a row. With a
 * row each, commits of 500 tasks took 28% longer on SQLite and 12% longer on PostgreSQL.
 */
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

    /** The most ids that one row covers, which usually keeps it inside a page of either database. */
    private static final int ROW_SPAN = 32;

    private static final int ROWS_ERASED = 100;

    private static final BulkStatement<List<Event>> INSERT = BulkStatement.<List<Event>>of()
            .number("last_id", events -> events.get(events.size() - 1).id())
            .number("at", events -> events.get(0).at())
            .bytes("body", EventTable::pack)
            .insertInto("events");
    private static final BulkStatement<Event> INSERT_ERROR = BulkStatement.<Event>of()
            .number("event", Event::id)
            .number("task", Event::taskSeq)
            .text("error", event -> Sql.quote(event.error()))
            .insertInto("event_errors");

    private record Packed(long at, byte[] body) {}

    private EventTable() {}

    public static void insert(Sql sql, List<Change> changes) {
        List<List<Event>> rows = new ArrayList<>();
        List<Event> withErrors = new ArrayList<>();
        List<Event> row = new ArrayList<>();
        for (Change change : changes) {
            Event event = change.event();
            if (row.isEmpty() || event.id() >= row.get(0).id() + ROW_SPAN) {
                row = new ArrayList<>(ROW_SPAN);
                rows.add(row);
            }
            row.add(event);
            if (event.error() != null) {
                withErrors.add(event);
            }
        }
        sql.each(INSERT, rows);
        sql.each(INSERT_ERROR, withErrors);
    }

    /** The scope's next events. A cursor of 0 means the oldest that is kept. */
    public static Page after(Sql sql, Scope scope, long cursor) {
        Head head = Head.read(sql);
        if ((cursor > 0 && cursor < head.forgottenEvent()) || cursor > head.lastEvent()) {
            return new Page(List.of(), head.forgottenEvent(), true);
        }
        long from = Math.max(cursor, head.forgottenEvent());
        long to = head.lastEvent();
        if (scope.tenant() != null) {
            List<CountTable.Group> groups = CountTable.rows(sql, scope);
            from = Math.max(
                    from,
                    groups.stream().mapToLong(g -> g.firstEvent() - 1).min().orElse(to));
            to = groups.stream().mapToLong(CountTable.Group::lastEvent).max().orElse(0);
        }
        long through = from + SPAN < to ? from + SPAN : head.lastEvent();
        List<Event> events = between(sql, scope, from, Math.min(through, to));
        return new Page(events, through, false);
    }

    /** What other replicas have committed between two ids. */
    public static List<Change> changes(Sql sql, long after, long through) {
        List<Event> events = between(sql, Scope.ALL, after, through);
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

    /** Takes a tenant's events out of the next rows after the cursor. Returns the same cursor once there are no more. */
    public static long erase(Sql sql, Tenant tenant, long cursor) {
        long reached = cursor;
        for (CountTable.Group bounds : CountTable.rows(sql, Scope.of(tenant))) {
            for (Map.Entry<Long, byte[]> row : sql.list(
                    "SELECT last_id, body FROM events WHERE last_id > ? AND last_id < ? ORDER BY last_id LIMIT ?",
                    found -> Map.entry(found.getLong(1), found.getBytes(2)),
                    Math.max(cursor, bounds.firstEvent() - 1),
                    bounds.lastEvent() + ROW_SPAN,
                    ROWS_ERASED)) {
                reached = row.getKey();
                List<Event> all = Json.tree(row.getValue())
                        .valueStream()
                        .map(values -> unpack(values, Map.of(), 0))
                        .toList();
                List<Event> kept = all.stream()
                        .filter(event -> !tenant.owns(event.group()))
                        .toList();
                if (kept.size() < all.size()) {
                    sql.run("UPDATE events SET body = ? WHERE last_id = ?", pack(kept), reached);
                }
            }
        }
        return reached;
    }

    private static List<Event> between(Sql sql, Scope scope, long after, long through) {
        Map<Long, String> errors = new HashMap<>();
        sql.list(
                        "SELECT event, error FROM event_errors WHERE event > ? AND event <= ?",
                        row -> Map.entry(row.getLong(1), row.getString(2)),
                        after,
                        through)
                .forEach(error -> errors.put(error.getKey(), error.getValue()));
        List<Event> events = new ArrayList<>();
        for (Packed packed : sql.list(
                "SELECT at, body FROM events WHERE last_id > ? AND last_id < ? ORDER BY last_id",
                row -> new Packed(row.getLong(1), row.getBytes(2)),
                after,
                through + ROW_SPAN)) {
            for (JsonNode values : Json.tree(packed.body())) {
                Event event = unpack(values, errors, packed.at());
                if (event.id() > after && event.id() <= through && scope.covers(event.queue(), event.group())) {
                    events.add(event);
                }
            }
        }
        return events;
    }

    private static byte[] pack(List<Event> events) {
        return Json.write(json -> {
            json.writeStartArray();
            for (Event event : events) {
                json.writeStartArray();
                json.writeNumber(event.id());
                json.writeNumber(event.taskSeq());
                json.writeString(event.taskId());
                json.writeNumber(event.status().code());
                json.writeString(event.queue());
                json.writeString(event.group());
                json.writeEndArray();
            }
            json.writeEndArray();
        });
    }

    private static Event unpack(JsonNode values, Map<Long, String> errors, long at) {
        long id = values.get(0).longValue();
        return new Event(
                id,
                values.get(1).longValue(),
                values.get(2).textValue(),
                Status.ofCode(values.get(3).intValue()),
                values.get(4).textValue(),
                values.get(5).textValue(),
                Sql.unquote(errors.get(id)),
                at);
    }
}
