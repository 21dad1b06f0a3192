package dev.sluice.ops;

import dev.sluice.provider.EndedRequest;
import dev.sluice.provider.Provider;
import dev.sluice.provider.Providers;
import dev.sluice.provider.Quotas;
import dev.sluice.queue.Engine;
import dev.sluice.quota.ModelReport;
import dev.sluice.task.Alarm;
import dev.sluice.task.Logs;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Throttle;
import dev.sluice.task.Waiting;
import java.util.HashMap;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * A line when a hold begins and when it ends. It looks after a failed request and while something is held, and
 * otherwise sleeps. Lives on the engine's thread.
 */
final class HoldLog {
    private static final Logger LOG = Logger.getLogger("dev.sluice.holds");
    private static final long AFTER_FAILURE_MS = 200;
    private static final long WHILE_HELD_MS = 2000;

    private record Hold(String provider, String model, Waiting.Reason reason) {
        String fields() {
            return "provider=" + Logs.quote(provider) + " model=" + Logs.quote(model) + " reason=" + reason.wireName();
        }
    }

    private final Scheduler thread;
    private final Engine engine;
    private final Providers providers;
    private final Alarm alarm;
    private final Throttle throttle;
    /** When each was first seen. */
    private Map<Hold, Long> holds = Map.of();

    HoldLog(Scheduler thread, Engine engine, Providers providers) {
        this.thread = thread;
        this.engine = engine;
        this.providers = providers;
        this.alarm = new Alarm(thread, this::look);
        this.throttle = new Throttle(thread, counts -> LOG.warn("More holds changed in the last minute: " + counts));
    }

    void onRequest(EndedRequest request) {
        if (!request.answered()) {
            alarm.ringBy(thread.now() + AFTER_FAILURE_MS);
        }
    }

    private void look() {
        Quotas quotas = engine.quotas();
        if (quotas == null) {
            holds = Map.of();
            return;
        }
        long now = thread.now();
        Map<Hold, Long> before = holds;
        holds = current(quotas, now);
        before.forEach((hold, since) -> {
            if (!holds.containsKey(hold) && throttle.admits("ended")) {
                LOG.infof("A hold ended: %s seconds=%d", hold.fields(), (now - since) / 1000);
            }
        });
        for (Hold hold : holds.keySet()) {
            if (!before.containsKey(hold) && throttle.admits("began")) {
                LOG.warn("A hold began: " + hold.fields());
            }
        }
        if (!holds.isEmpty()) {
            alarm.ringBy(now + WHILE_HELD_MS);
        }
    }

    private Map<Hold, Long> current(Quotas quotas, long now) {
        Map<Hold, Long> current = new HashMap<>();
        for (Provider provider : providers.all()) {
            for (ModelReport report : quotas.governor(provider).report(now)) {
                Waiting waiting = report.hold();
                if (waiting != null) {
                    var hold = new Hold(provider.name(), report.model(), waiting.reason());
                    current.put(hold, holds.getOrDefault(hold, now));
                }
            }
        }
        return current;
    }
}
