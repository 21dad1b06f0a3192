package dev.sluice.cluster;

import dev.sluice.store.Notifications;
import dev.sluice.store.Store;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Short messages to every replica, this one included, over PostgreSQL's LISTEN and NOTIFY. A message can be lost
 * with a connection, so nothing durable depends on one.
 */
public final class ReplicaBus implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(ReplicaBus.class);

    private final Scheduler loop;
    private final Map<String, Consumer<String>> handlers = new ConcurrentHashMap<>();

    /** Null where there are no other replicas. */
    private final @Nullable Notifications notifications;

    public ReplicaBus(Store store, Scheduler loop) {
        this.loop = loop;
        this.notifications = store.database().shared() ? new Notifications(store, this::deliver) : null;
    }

    public boolean reachesOthers() {
        return notifications != null;
    }

    /** Sets the topic's one handler, which is called on the event loop. */
    public void on(String topic, Consumer<String> handler) {
        handlers.put(topic, handler);
    }

    /** The topic is one word, and the text under 7,000 bytes. */
    public Uni<Void> send(String topic, String text) {
        String message = topic + " " + text;
        return notifications != null
                ? notifications.send(message)
                : Uni.createFrom().voidItem().invoke(() -> deliver(message));
    }

    /** Sends a message without waiting. If it is lost, the sender finds out by a time-out of its own. */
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

    @Override
    public void close() {
        if (notifications != null) {
            notifications.close();
        }
    }
}
