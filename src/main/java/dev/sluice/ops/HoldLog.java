package dev.sluice.ops;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.Router;
import dev.sluice.provider.transport.EndedRequest;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.support.Alarm;
import dev.sluice.support.LogThrottle;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import java.util.HashMap;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * A line when a hold begins and when it ends. It looks after a failed request and while something is held, and
 * otherwise sleeps. Lives on the event loop.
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
    private final DispatchService dispatch;
    private final Providers providers;
    private final Alarm alarm;
    private final LogThrottle throttle;
    /** When each was first seen. */
    private Map<Hold, Long> holds = Map.of();

    HoldLog(Scheduler thread, DispatchService dispatch, Providers providers) {
        this.thread = thread;
        this.dispatch = dispatch;
        this.providers = providers;
        this.alarm = new Alarm(thread, this::look);
        this.throttle = new LogThrottle(thread, counts -> LOG.warn("More holds changed in the last minute: " + counts));
    }

    void onRequest(EndedRequest request) {
        if (!request.answered()) {
            alarm.ringBy(thread.now() + AFTER_FAILURE_MS);
        }
    }

    private void look() {
        Router router = dispatch.router();
        if (router == null) {
            holds = Map.of();
            return;
        }
        long now = thread.now();
        Map<Hold, Long> before = holds;
        holds = current(router, now);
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

    private Map<Hold, Long> current(Router router, long now) {
        Map<Hold, Long> current = new HashMap<>();
        for (Provider provider : providers.all()) {
            for (ModelReport report : router.governor(provider).report(now)) {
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
