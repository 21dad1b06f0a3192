package dev.sluice.store;

import dev.sluice.store.db.PostgresDatabase;
import io.smallrye.mutiny.Uni;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/** PostgreSQL's LISTEN and NOTIFY, which carry messages between replicas and tell each of the others' commits. */
public final class Notifications implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(Notifications.class);
    private static final String MESSAGES = "sluice_messages";
    private static final int QUIET_MS = 5000;
    private static final int RECONNECT_MS = 500;
    private static final Store.Batch<String, String> SEND = (tx, messages) -> {
        tx.sql()
                .list(
                        "SELECT pg_notify(?, message) FROM unnest(?::text[]) AS message",
                        row -> true,
                        MESSAGES,
                        messages.toArray(String[]::new));
        return messages;
    };

    private final Store store;
    private final Consumer<String> receiver;
    private final Thread listener = new Thread(this::listen, "sluice-listener");

    /** The receiver is called on a thread of this class, with the messages of every replica. */
    public Notifications(Store store, Consumer<String> receiver) {
        this.store = store;
        this.receiver = receiver;
        listener.setDaemon(true);
        listener.start();
    }

    public Uni<Void> send(String message) {
        return store.write(SEND, message).replaceWithVoid();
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
                        receiver.accept(notification.getParameter());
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
