package dev.sluice.callback;

import dev.sluice.cluster.Leadership;
import dev.sluice.config.CallbackSettings;
import dev.sluice.model.Task;
import dev.sluice.provider.transport.Network;
import dev.sluice.store.Store;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.events.Outbox;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Alarm;
import dev.sluice.support.LogThrottle;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import java.util.HashMap;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * Delivers the outbox. Each receiver has a {@link HostOutbox} of its own, so none waits for another. Commits and due times
 * wake it; it never polls. Lives on the event loop.
 */
public final class CallbackSender implements Leadership.Duty {
    private static final Logger LOG = Logger.getLogger(CallbackSender.class);
    /** Commits of other replicas within this time share one look at the outbox. */
    private static final long GATHER_MS = 50;

    private final Store store;
    private final Scheduler loop;
    private final CallbackSettings settings;
    private final Network network;
    private final HttpClient client;
    private final Alarm survey;
    /** Kept here, since a {@link HostOutbox} is dropped as soon as it is empty. */
    private final LogThrottle throttle;

    private final Map<String, HostOutbox> outboxes = new HashMap<>();
    private boolean onDuty;

    public CallbackSender(Store store, Scheduler loop, CallbackSettings settings, Network network) {
        this.store = store;
        this.loop = loop;
        this.settings = settings;
        this.network = network;
        this.client =
                network.client(new HttpClientOptions().setConnectTimeout(CallbackClient.TIMEOUT_MS), HostOutbox.SLOTS);
        this.survey = new Alarm(loop, this::wakeAll);
        this.throttle =
                new LogThrottle(loop, counts -> LOG.warn("More callbacks were given up in the last minute: " + counts));
        store.listen(this::onCommit);
    }

    @Override
    public void begin(long epoch) {
        onDuty = true;
        wakeAll();
    }

    @Override
    public void end() {
        onDuty = false;
        survey.cancel();
        outboxes.values().forEach(HostOutbox::stop);
        outboxes.clear();
    }

    private void onCommit(Commit commit) {
        if (!onDuty) {
            return;
        }
        for (Commit.Change change : commit.changes()) {
            if (change.event().status().finished()) {
                Task task = change.task();
                if (task == null) {
                    // Another replica finished it, and the event does not say whether it has a callback.
                    survey.ringBy(loop.now() + GATHER_MS);
                } else if (task.spec().callbackUrl() != null) {
                    wake(Outbox.receiverOf(task));
                }
            }
        }
    }

    private void wakeAll() {
        store.query(Outbox::receivers).emitOn(loop).subscribe().with(owed -> owed.forEach(this::wake), failure -> {
            logUnread(failure);
            if (onDuty) {
                survey.ringBy(loop.now() + HostOutbox.REST_MS);
            }
        });
    }

    private void wake(String receiver) {
        if (onDuty) {
            outboxes.computeIfAbsent(receiver, this::outboxFor).wake();
        }
    }

    private HostOutbox outboxFor(String receiver) {
        return new HostOutbox(
                receiver,
                store,
                loop,
                settings.keys(),
                throttle,
                webhook -> CallbackClient.send(network, client, settings, webhook, loop),
                () -> outboxes.remove(receiver));
    }

    /** The writer reports an outage once, which is enough. */
    static void logUnread(Throwable failure) {
        if (!(failure instanceof StoreException e && e.unavailable())) {
            Logs.fault(LOG, "The outbox could not be read.", failure);
        }
    }
}
