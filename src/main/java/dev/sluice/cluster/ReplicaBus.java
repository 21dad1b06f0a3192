package dev.sluice.cluster;

import dev.sluice.store.Store;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * Short messages to every replica, this one included, over PostgreSQL's LISTEN and NOTIFY. A message can be lost
 * with a connection, so nothing durable depends on one.
 */
public final class ReplicaBus implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(ReplicaBus.class);
    private static final String MESSAGES = "sluice_messages";
    private static final int QUIET_MS = 5000;
    private static final int RECONNECT_MS = 500;

    private static final BulkStatement<String> NOTIFY =
            BulkStatement.byName("SELECT pg_notify('" + MESSAGES + "', :key) FROM head");
    private static final Store.Batch<String, String> SEND = (tx, messages) -> {
        tx.sql().lookUp(NOTIFY, messages, row -> true);
        return messages;
    };

    private final Store store;
    private final Scheduler loop;
    private final Map<String, Consumer<String>> handlers = new ConcurrentHashMap<>();
    private final Thread listener = new Thread(this::listen, "sluice-listener");

    public ReplicaBus(Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
        listener.setDaemon(true);
        if (store.database().shared()) {
            listener.start();
        }
    }

    public boolean reachesOthers() {
        return store.database().shared();
    }

    /** Sets the topic's one handler, which is called on the event loop. */
    public void on(String topic, Consumer<String> handler) {
        handlers.put(topic, handler);
    }

    /** The topic is one word, and the text under 7,000 bytes. */
    public Uni<Void> send(String topic, String text) {
        String message = topic + " " + text;
        return store.database().shared()
                ? store.write(SEND, message).replaceWithVoid()
                : Uni.createFrom().voidItem().invoke(() -> deliver(message));
    }

    /** Sends a message whose loss a time-out makes up for. */
    public void post(String topic, String text) {
        send(topic, text).subscribe().with(sent -> {}, lost -> LOG.debugf("A message on %s was lost.", topic));
    }

    private void deliver(String message) {
        String[] parts = message.split(" ", 2);
        Consumer<String> handler = handlers.get(parts[0]);
        if (handler != null) {
            loop.execute(() -> handler.accept(parts[1]));
        }
    }

    private void listen() {
        try {
            while (!Thread.currentThread().isInterrupted()) {
                try (Connection connection = store.database().connect()) {
                    receive(connection);
                } catch (SQLException e) {
                    LOG.debug("The listening connection was lost.", e);
                    Thread.sleep(RECONNECT_MS);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void receive(Connection connection) throws SQLException {
        String self = String.valueOf(store.replica());
        try (Statement statement = connection.createStatement()) {
            statement.execute("LISTEN " + MESSAGES + "; LISTEN " + PostgresDatabase.COMMITS);
            store.catchUp();
            while (!Thread.currentThread().isInterrupted()) {
                PGNotification[] arrived = connection.unwrap(PGConnection.class).getNotifications(QUIET_MS);
                if (arrived.length == 0) {
                    // Only traffic reveals a connection that died in silence.
                    statement.execute("SELECT 1");
                }
                for (PGNotification notification : arrived) {
                    if (notification.getName().equals(MESSAGES)) {
                        deliver(notification.getParameter());
                    } else if (!notification.getParameter().equals(self)) {
                        store.catchUp();
                    }
                }
            }
        }
    }

    @Override
    public void close() {
        listener.interrupt();
    }
}
