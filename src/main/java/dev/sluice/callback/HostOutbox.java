package dev.sluice.callback;

import dev.sluice.model.Delivery;
import dev.sluice.model.Waiting;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.Outbox;
import dev.sluice.support.Alarm;
import dev.sluice.support.LogThrottle;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jboss.logging.Logger;

/** The deliveries to one receiver. Only those under way are in memory. Lives on the event loop. */
final class HostOutbox {
    static final int SLOTS = 16;
    /** A failed attempt holds its slot this long, which bounds the rate of calls to a receiver that fails at once. */
    static final long REST_MS = 1000;

    private static final Logger LOG = Logger.getLogger(HostOutbox.class);
    /** No more is loaded once the bodies under way have this size. */
    private static final long MOST_BYTES = 4 << 20;

    /** What can go now, and when to look again if nothing else prompts it. */
    private record Load(Map<Delivery, Webhook> due, long next) {}

    private final String receiver;
    private final Store store;
    private final Scheduler loop;
    private final List<byte[]> keys;
    private final Function<Webhook, Future<CallbackClient.Result>> post;
    private final Runnable onEmpty;
    private final Alarm alarm;
    private final LogThrottle throttle;
    /** Keyed by the event that finished the task. */
    private final Set<Long> underWay = new HashSet<>();

    private long bytes;
    private boolean reading;
    private boolean stale;
    private boolean stopped;

    HostOutbox(
            String receiver,
            Store store,
            Scheduler loop,
            List<byte[]> keys,
            LogThrottle throttle,
            Function<Webhook, Future<CallbackClient.Result>> post,
            Runnable onEmpty) {
        this.receiver = receiver;
        this.store = store;
        this.loop = loop;
        this.keys = keys;
        this.post = post;
        this.onEmpty = onEmpty;
        this.alarm = new Alarm(loop, this::wake);
        this.throttle = throttle;
    }

    /** Sends what is due, as far as there is room. */
    void wake() {
        stale = reading;
        if (stopped || reading || underWay.size() == SLOTS || bytes >= MOST_BYTES) {
            return;
        }
        reading = true;
        alarm.cancel();
        Set<Long> skipped = Set.copyOf(underWay);
        long room = MOST_BYTES - bytes;
        store.query(sql -> load(sql, skipped, room))
                .onFailure()
                .recoverWithItem(failure -> {
                    CallbackSender.logUnread(failure);
                    return new Load(Map.of(), loop.now() + REST_MS);
                })
                .emitOn(loop)
                .subscribe()
                .with(this::start);
    }

    void stop() {
        stopped = true;
        alarm.cancel();
    }

    private Load load(Sql sql, Set<Long> skipped, long room) {
        long now = loop.now();
        Map<Delivery, Webhook> due = new LinkedHashMap<>();
        long loaded = 0;
        for (Delivery delivery : Outbox.owed(sql, receiver, SLOTS)) {
            if (skipped.size() + due.size() == SLOTS || loaded >= room) {
                break;
            }
            if (delivery.dueAt() > now) {
                return new Load(due, delivery.dueAt());
            }
            if (!skipped.contains(delivery.event())) {
                Webhook webhook = Webhook.load(sql, delivery, keys, now);
                due.put(delivery, webhook);
                loaded += webhook.body().length;
            }
        }
        return new Load(due, Waiting.INDEFINITELY);
    }

    private void start(Load load) {
        reading = false;
        if (stopped) {
            return;
        }
        load.due().forEach(this::send);
        alarm.ringBy(load.next());
        if (stale) {
            wake();
        } else if (underWay.isEmpty() && load.next() == Waiting.INDEFINITELY) {
            onEmpty.run();
        }
    }

    private void send(Delivery delivery, Webhook webhook) {
        // Taken out, so that the body is not held while the result waits for the store.
        int size = webhook.body().length;
        long finishedAt = webhook.finishedAt();
        String taskId = webhook.taskId();
        underWay.add(delivery.event());
        bytes += size;
        post.apply(webhook).onSuccess(result -> {
            Delivery after = Backoff.after(delivery, finishedAt, result, loop.now(), loop.random());
            if (after.error() != null && after.dueAt() == 0 && throttle.admits(receiver)) {
                LOG.warnf(
                        "A callback is given up: id=%s receiver=%s error=%s",
                        Logs.quote(taskId), Logs.quote(receiver), Logs.quote(after.error()));
            }
            long freeAt = after.lastAttemptAt() + (after.error() == null ? 0 : REST_MS);
            store.writeUntilCommitted(Outbox.RECORD, after)
                    .eventually(() -> loop.at(freeAt, () -> free(delivery, size)))
                    .subscribe()
                    .with(recorded -> {});
        });
    }

    private void free(Delivery delivery, int size) {
        underWay.remove(delivery.event());
        bytes -= size;
        wake();
    }
}
