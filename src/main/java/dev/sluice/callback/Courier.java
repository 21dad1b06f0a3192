package dev.sluice.callback;

import dev.sluice.cluster.Leadership;
import dev.sluice.config.CallbackSettings;
import dev.sluice.store.Commit;
import dev.sluice.store.Outbox;
import dev.sluice.store.Store;
import dev.sluice.store.StoreException;
import dev.sluice.task.Alarm;
import dev.sluice.task.Logs;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Task;
import dev.sluice.task.Throttle;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.PoolOptions;
import java.util.HashMap;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * Delivers the outbox. Each receiver has a {@link Route} of its own, so none waits for another. Commits and due times
 * wake it; it never polls. Lives on the engine's thread.
 */
public final class Courier implements Leadership.Duty {
    private static final Logger LOG = Logger.getLogger(Courier.class);
    /** Commits of other replicas within this time share one look at the outbox. */
    private static final long GATHER_MS = 50;

    private final Store store;
    private final Scheduler engine;
    private final CallbackSettings settings;
    private final HttpClient client;
    private final Alarm survey;
    /** Kept here, since a route lasts only while its receiver is owed something. */
    private final Throttle throttle;

    private final Map<String, Route> routes = new HashMap<>();
    private boolean onDuty;

    public Courier(Store store, CallbackSettings settings, Vertx vertx) {
        this.store = store;
        this.engine = store.engine();
        this.settings = settings;
        this.client = vertx.createHttpClient(
                new HttpClientOptions().setConnectTimeout(Post.TIMEOUT_MS),
                new PoolOptions().setHttp1MaxSize(Route.SLOTS));
        this.survey = new Alarm(engine, this::wakeAll);
        this.throttle =
                new Throttle(engine, counts -> LOG.warn("More callbacks were given up in the last minute: " + counts));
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
        routes.values().forEach(Route::stop);
        routes.clear();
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
                    survey.ringBy(engine.now() + GATHER_MS);
                } else if (task.spec().callbackUrl() != null) {
                    wake(Outbox.receiverOf(task));
                }
            }
        }
    }

    private void wakeAll() {
        store.query(Outbox::receivers).emitOn(engine).subscribe().with(owed -> owed.forEach(this::wake), failure -> {
            logUnread(failure);
            if (onDuty) {
                survey.ringBy(engine.now() + Route.REST_MS);
            }
        });
    }

    private void wake(String receiver) {
        if (onDuty) {
            routes.computeIfAbsent(receiver, this::routeTo).wake();
        }
    }

    private Route routeTo(String receiver) {
        return new Route(
                receiver,
                store,
                settings.keys(),
                throttle,
                webhook -> Post.send(client, settings, webhook, engine),
                () -> routes.remove(receiver));
    }

    /** The writer reports an outage once, which is enough. */
    static void logUnread(Throwable failure) {
        if (!(failure instanceof StoreException e && e.unavailable())) {
            Logs.fault(LOG, "The outbox could not be read.", failure);
        }
    }
}
