package dev.sluice.store.events;

import dev.sluice.model.CallbackHost;
import dev.sluice.model.Delivery;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Commit;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The callbacks of finished tasks: those that are owed, and how the others ended. */
public final class Outbox {
    private static final BulkStatement<Delivery> UPDATE = BulkStatement.<Delivery>of()
            .number("due_at", Delivery::dueAt)
            .number("attempts", Delivery::attempts)
            .number("last_attempt_at", Delivery::lastAttemptAt)
            .text("error", delivery -> Sql.quote(delivery.error()))
            .where("task", Delivery::task)
            .where("event", Delivery::event)
            .update("callbacks");

    /** Records attempts. One whose task was retried or erased meanwhile matches no row. */
    public static final Store.Batch<Delivery, Delivery> RECORD = (tx, deliveries) -> {
        tx.sql().each(UPDATE, deliveries);
        return deliveries;
    };

    public static final KeyedStatement<Long> DELETE = KeyedStatement.byNumber("DELETE FROM callbacks WHERE task %s");

    private static final BulkStatement<Task> INSERT = BulkStatement.<Task>of()
            .number("task", Task::seq)
            .number("event", Task::version)
            .text("receiver", Outbox::receiverOf)
            .number("due_at", Task::finishedAt)
            .insertInto("callbacks");
    private static final String SELECT = "SELECT task, event, due_at, attempts, last_attempt_at, error FROM callbacks";

    private Outbox() {}

    /** The name under which a task's callback waits. */
    public static String receiverOf(Task task) {
        return CallbackHost.of(Objects.requireNonNull(task.spec().callbackUrl()))
                .authority();
    }

    /** Adds a callback for each task that the transaction leaves finished, and removes that of one it retries. */
    public static void follow(Sql sql, List<Commit.Change> changes) {
        Map<Long, Task> latest = new HashMap<>();
        for (Commit.Change change : changes) {
            Task task = change.task();
            if (task != null && task.spec().callbackUrl() != null) {
                latest.put(task.seq(), task);
            }
        }
        sql.each(DELETE, List.copyOf(latest.keySet()));
        sql.each(
                INSERT,
                latest.values().stream()
                        .filter(task -> task.status().finished())
                        .toList());
    }

    public static @Nullable Delivery of(Sql sql, Task task) {
        if (task.spec().callbackUrl() == null || !task.status().finished()) {
            return null;
        }
        Delivery stored = sql.first(SELECT + " WHERE task = ?", Outbox::read, task.seq());
        // A mass cancel shows its tasks as finished before it reaches their rows.
        return stored == null ? Delivery.first(task) : stored;
    }

    /** The receivers that are owed a callback, at one step through the index for each. */
    public static List<String> receivers(Sql sql) {
        List<String> receivers = new ArrayList<>();
        for (String next = receiverAfter(sql, ""); next != null; next = receiverAfter(sql, next)) {
            receivers.add(next);
        }
        return receivers;
    }

    private static @Nullable String receiverAfter(Sql sql, String receiver) {
        return sql.first(
                "SELECT receiver FROM callbacks WHERE due_at > 0 AND receiver > ? ORDER BY receiver LIMIT 1",
                row -> row.getString(1),
                receiver);
    }

    /** What a receiver is owed, soonest first. */
    public static List<Delivery> owed(Sql sql, String receiver, int limit) {
        return sql.list(
                SELECT + " WHERE due_at > 0 AND receiver = ? ORDER BY due_at LIMIT ?", Outbox::read, receiver, limit);
    }

    private static Delivery read(ResultSet row) throws SQLException {
        return new Delivery(
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getInt(4),
                row.getLong(5),
                Sql.unquote(row.getString(6)));
    }
}
