package dev.sluice.ops;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.Commits;
import dev.sluice.store.Store;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Scheduler;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import io.opentelemetry.api.OpenTelemetry;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.vertx.http.runtime.filters.Filters;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.function.ObjLongConsumer;
import org.eclipse.microprofile.config.Config;

/** Connects metrics, log lines and spans to what happens. With tracing off, no span listener is installed. */
@Singleton
final class Operations {
    /** Before the dispatcher starts, so that nothing goes unseen. */
    private static final int EARLY = 1;
    /** After the check of the caller's key, so that a stranger makes no spans. */
    private static final int AFTER_ACCESS = 900;

    private final boolean tracing;

    Operations(Config config) {
        this.tracing = !config.getValue(TracingSwitch.OFF, Boolean.class);
    }

    void traceCalls(@Observes Filters filters, OpenTelemetry telemetry) {
        if (tracing) {
            filters.register(new Spans(telemetry)::onCall, AFTER_ACCESS);
        }
    }

    void watch(
            @Observes @Priority(EARLY) StartupEvent event,
            Store store,
            Scheduler loop,
            DispatchService dispatch,
            Providers providers,
            PrometheusMeterRegistry registry,
            OpenTelemetry telemetry) {
        var queues = new Labels();
        var models = new Labels();
        var counters = new Counters(registry, queues, models);
        var holds = new HoldLog(loop, dispatch, providers);
        var failures = new FailureLog(loop);
        registry.getPrometheusRegistry().register(new Gauges(store, loop, dispatch, providers, queues, models));
        onOwnChanges(store, (task, at) -> {
            counters.onChange(task, at);
            failures.onChange(task);
        });
        for (Provider provider : providers.all()) {
            provider.watch(counters::onRequest);
            provider.watch(holds::onRequest);
        }
        if (tracing) {
            var spans = new Spans(telemetry);
            onOwnChanges(store, (task, at) -> spans.onChange(task));
            providers.all().forEach(provider -> provider.watch(request -> spans.onRequest(provider, request)));
        }
    }

    /** Each change of status that this replica commits, with its time. Over all replicas, each is thus seen once. */
    private static void onOwnChanges(Commits commits, ObjLongConsumer<Task> listener) {
        commits.listen(commit -> {
            if (commit.own()) {
                for (Commit.Change change : commit.changes()) {
                    if (change.task() != null) {
                        listener.accept(change.task(), change.event().at());
                    }
                }
            }
        });
    }
}
