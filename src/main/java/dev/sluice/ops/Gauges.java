package dev.sluice.ops;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.model.Counts;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Status;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.Router;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.store.queues.QueueTable.Tokens;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Waits;
import io.prometheus.client.Collector;
import io.prometheus.client.GaugeMetricFamily;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;

/**
 * How things stand, read only when someone scrapes. What all replicas share is shown by the dispatcher alone, so that
 * a sum over replicas counts it once.
 */
final class Gauges extends Collector implements Collector.Describable {
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    /** The operator joins the values of the queues or models that share a label. */
    private enum Gauge {
        DISPATCHING("1 if this replica dispatches.", Double::max),
        STORE_COMMITS("1 if this replica's last commit succeeded.", Double::max),
        QUEUE_TASKS("Unfinished tasks.", Double::sum, "queue", "status"),
        QUEUE_OLDEST_TASK_AGE_SECONDS("How long the oldest task that could start has been due.", Double::max, "queue"),
        QUEUE_WAITING("1 while ready tasks are held back for this reason.", Double::max, "queue", "reason"),
        QUEUE_TOKENS_USED("Tokens that the queue has used for good.", Double::sum, "queue"),
        QUEUE_TOKENS_RESERVED("Tokens that the queue's requests in flight have reserved.", Double::sum, "queue"),
        QUEUE_TOKEN_BUDGET("The queue's tokenBudget, if it has one.", Double::sum, "queue"),
        REQUESTS_IN_FLIGHT("Requests that await their answers.", Double::sum, "provider", "model"),
        QUOTA_USED_RATIO("The share of the tightest limit that was used lately.", Double::max, "provider", "model"),
        QUOTA_LIMIT_PER_MINUTE("The tightest limit learned.", Double::min, "provider", "model", "unit"),
        HOLD("1 while the model's backlog is on hold for this reason.", Double::max, "provider", "model", "reason");

        private final String help;

        @SuppressWarnings("ImmutableEnumChecker")
        private final BinaryOperator<Double> join;

        @SuppressWarnings("ImmutableEnumChecker")
        private final List<String> labels;

        Gauge(String help, BinaryOperator<Double> join, String... labels) {
            this.help = help;
            this.join = join;
            this.labels = List.of(labels);
        }
    }

    private final Store store;
    private final Scheduler loop;
    private final DispatchService dispatch;
    private final Providers providers;
    private final Labels queues;
    private final Labels models;

    Gauges(Store store, Scheduler loop, DispatchService dispatch, Providers providers, Labels queues, Labels models) {
        this.store = store;
        this.loop = loop;
        this.dispatch = dispatch;
        this.providers = providers;
        this.queues = queues;
        this.models = models;
    }

    /** Keeps the registry from collecting once at start-up to learn the names. */
    @Override
    public List<MetricFamilySamples> describe() {
        return List.of();
    }

    @Override
    public List<MetricFamilySamples> collect() {
        var scrape = new Scrape();
        boolean dispatching = loop.call(scrape::readDispatcher).await().atMost(PATIENCE);
        scrape.set(Gauge.DISPATCHING, dispatching ? 1 : 0);
        scrape.set(Gauge.STORE_COMMITS, store.healthy() ? 1 : 0);
        if (!dispatching || !store.healthy()) {
            return scrape.families();
        }
        try {
            return store.read(scrape::readQueues).families();
        } catch (StoreException away) {
            // The scrape goes on: the other metrics matter most while the store is away.
            return scrape.families();
        }
    }

    private final class Scrape {
        private final Map<Gauge, Map<List<String>, Double>> values = new EnumMap<>(Gauge.class);

        void set(Gauge gauge, double value, String... labels) {
            values.computeIfAbsent(gauge, first -> new LinkedHashMap<>()).merge(List.of(labels), value, gauge.join);
        }

        /** Returns whether this replica dispatches. */
        boolean readDispatcher() {
            Router router = dispatch.router();
            Waits waits = dispatch.waits();
            if (router == null || waits == null) {
                return false;
            }
            waits.reasons()
                    .forEach((lane, waiting) -> set(
                            Gauge.QUEUE_WAITING,
                            1,
                            queues.of(lane.queue()),
                            waiting.reason().wireName()));
            for (Provider provider : providers.all()) {
                router.governor(provider)
                        .report(loop.now())
                        .forEach(report -> readModel(provider.name(), models.of(report.model()), report));
            }
            return true;
        }

        private void readModel(String provider, String model, ModelReport report) {
            set(Gauge.REQUESTS_IN_FLIGHT, report.inFlight(), provider, model);
            set(Gauge.QUOTA_USED_RATIO, report.shareInUse(), provider, model);
            for (ModelReport.Limit limit : report.limits()) {
                String unit = limit.unit().name().toLowerCase(Locale.ROOT);
                double perMinute = (double) limit.limit() * 60_000 / (double) limit.windowMs();
                set(Gauge.QUOTA_LIMIT_PER_MINUTE, perMinute, provider, model, unit);
            }
            Waiting hold = report.hold();
            if (hold != null) {
                set(Gauge.HOLD, 1, provider, model, hold.reason().wireName());
            }
        }

        Scrape readQueues(Sql sql) {
            long now = loop.now();
            Map<String, Tokens> tokens = QueueTable.tokens(sql);
            Map<String, Counts> stored = CountTable.byQueue(sql);
            for (QueueSettings settings : store.controls().queues().values()) {
                String queue = queues.of(settings.name());

                Counts counts = stored.getOrDefault(settings.name(), Counts.NONE);
                set(Gauge.QUEUE_TASKS, (double) counts.queued(), queue, Status.QUEUED.wireName());
                set(Gauge.QUEUE_TASKS, (double) counts.processing(), queue, Status.PROCESSING.wireName());
                long since = counts.queued() == 0
                        ? now
                        : Backlog.readySince(sql, settings.name()).orElse(now);
                set(Gauge.QUEUE_OLDEST_TASK_AGE_SECONDS, (double) Math.max(0, now - since) / 1000, queue);
                Tokens own = tokens.getOrDefault(settings.name(), Tokens.NONE);
                set(Gauge.QUEUE_TOKENS_USED, (double) own.used(), queue);
                set(Gauge.QUEUE_TOKENS_RESERVED, (double) own.reserved(), queue);
                if (settings.tokenBudget() != QueueSettings.UNLIMITED) {
                    set(Gauge.QUEUE_TOKEN_BUDGET, (double) settings.tokenBudget(), queue);
                }
            }
            return this;
        }

        List<MetricFamilySamples> families() {
            List<MetricFamilySamples> families = new ArrayList<>();
            values.forEach((gauge, series) -> {
                var family = new GaugeMetricFamily(
                        "sluice_" + gauge.name().toLowerCase(Locale.ROOT), gauge.help, gauge.labels);
                series.forEach(family::addMetric);
                families.add(family);
            });
            return families;
        }
    }
}
