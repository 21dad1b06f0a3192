package dev.sluice.ops;

import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Failure;
import dev.sluice.model.Money;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Usage;
import dev.sluice.provider.transport.EndedRequest;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Counts what this replica does, so that a sum over replicas counts everything once. Lives on the event loop. */
final class Counters {
    private static final long[] WAIT_BUCKETS_MS = {
        10, 100, 1000, 10_000, 60_000, 300_000, 900_000, 3_600_000, 21_600_000, 86_400_000
    };
    private static final long[] REQUEST_BUCKETS_MS = {
        50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 180_000, 600_000
    };

    private record RequestKind(String provider, String model, String source) {}

    private final MeterRegistry registry;
    private final Labels queueNames;
    private final Labels modelNames;
    // The meters are kept at hand, since finding one in the registry costs more than counting.
    private final Map<String, QueueMeters> queues = new HashMap<>();
    private final Map<RequestKind, RequestMeters> requestMeters = new HashMap<>();

    Counters(MeterRegistry registry, Labels queueNames, Labels modelNames) {
        this.registry = registry;
        this.queueNames = queueNames;
        this.modelNames = modelNames;
    }

    void onChange(Task task, long at) {
        queues.computeIfAbsent(queueNames.of(task.spec().queue()), QueueMeters::new)
                .count(task, at);
    }

    void onRequest(EndedRequest request) {
        var kind = new RequestKind(
                request.entry().provider(), modelNames.of(request.entry().model()), request.source());
        requestMeters.computeIfAbsent(kind, RequestMeters::new).count(request);
    }

    private Counter counter(String name, String description, Tags tags) {
        return Counter.builder(name).description(description).tags(tags).register(registry);
    }

    private Timer histogram(String name, String description, Tags tags, long[] bucketsMs) {
        return Timer.builder(name)
                .description(description)
                .tags(tags)
                .serviceLevelObjectives(
                        Arrays.stream(bucketsMs).mapToObj(Duration::ofMillis).toArray(Duration[]::new))
                .register(registry);
    }

    private final class QueueMeters {
        private final Tags tags;
        private final Counter accepted;
        private final Timer waited;
        private final Map<Status, Counter> finished = new HashMap<>();
        private final Map<String, Counter> failed = new HashMap<>();

        QueueMeters(String queue) {
            tags = Tags.of("queue", queue);
            accepted = counter("sluice.tasks.accepted", "New tasks stored.", tags);
            waited =
                    histogram("sluice.task.wait", "From a task's being due to its first start.", tags, WAIT_BUCKETS_MS);
            for (Status status : Status.FINISHED) {
                finished.put(
                        status,
                        counter("sluice.tasks.finished", "Tasks that ended.", tags.and("status", status.wireName())));
            }
        }

        void count(Task task, long at) {
            Counter ended = finished.get(task.status());
            Failure failure = task.failure();
            if (ended != null) {
                ended.increment();
            } else if (task.status() == Status.QUEUED && task.addedAt() == at && task.startedAt() == 0) {
                accepted.increment();
            } else if (task.status() == Status.PROCESSING && isFirstStart(task)) {
                long due = Math.max(task.addedAt(), task.spec().notBefore());
                waited.record(Math.max(0, task.startedAt() - due), TimeUnit.MILLISECONDS);
            }
            if (task.status() == Status.FAILED && failure != null) {
                failed.computeIfAbsent(
                                failure.code(),
                                code -> counter(
                                        "sluice.tasks.failed", "Failed tasks, by errorCode.", tags.and("code", code)))
                        .increment();
            }
        }

        /** A task with steps or in a pack is claimed before it has a request. Any other is claimed together with its first. */
        private static boolean isFirstStart(Task task) {
            AttemptCounts counts = task.attemptCounts();
            return counts.attempts() == 0
                    || (counts.attempts() == 1
                            && !task.spec().type().hasSteps()
                            && counts.retries() + counts.freeRetries() == 0);
        }
    }

    private final class RequestMeters {
        private final Tags tags;
        private final Timer duration;
        private final Counter inputTokens;
        private final Counter outputTokens;
        private final Counter cachedTokens;
        private final Counter reasoningTokens;
        private final Counter withoutCost;
        private final Map<String, Counter> outcomes = new HashMap<>();

        /** Summed exactly, and null until a cost is known, so that an unknown one is not shown as 0. */
        private volatile @Nullable Money cost;

        RequestMeters(RequestKind kind) {
            tags = Tags.of("provider", kind.provider, "model", kind.model, "source", kind.source);
            duration = histogram(
                    "sluice.request.duration", "From sending a request to its whole answer.", tags, REQUEST_BUCKETS_MS);
            inputTokens = tokens("input");
            outputTokens = tokens("output");
            cachedTokens = counter("sluice.cached.tokens", "Of the input tokens, those read from a cache.", tags);
            reasoningTokens = counter("sluice.reasoning.tokens", "Of the output tokens, those of reasoning.", tags);
            withoutCost = counter("sluice.requests.without.cost", "Requests whose cost is unknown.", tags);
        }

        private Counter tokens(String type) {
            return counter("sluice.tokens", "Tokens, as providers reported them.", tags.and("type", type));
        }

        void count(EndedRequest request) {
            outcomes.computeIfAbsent(
                            request.ending().outcome(),
                            outcome ->
                                    counter("sluice.requests", "Requests to providers.", tags.and("outcome", outcome)))
                    .increment();
            // Quick refusals would make a struggling provider look fast.
            if (request.answered()) {
                duration.record(request.ending().durationMs(), TimeUnit.MILLISECONDS);
            }
            Usage usage = request.ending().usage();
            if (usage != null) {
                inputTokens.increment((double) usage.inputTokens());
                outputTokens.increment((double) usage.outputTokens());
                cachedTokens.increment((double) usage.cachedTokens());
                reasoningTokens.increment((double) usage.reasoningTokens());
            }
            Money spent = request.ending().cost();
            if (spent == null) {
                withoutCost.increment();
            } else if (usage != null) {
                addCost(spent);
            }
        }

        private void addCost(Money spent) {
            Money before = cost;
            cost = before == null ? spent : before.plus(spent);
            if (before == null) {
                FunctionCounter.builder(
                                "sluice.cost.dollars",
                                this,
                                meters -> Objects.requireNonNull(meters.cost)
                                        .decimal()
                                        .doubleValue())
                        .description("What the requests of known cost have cost.")
                        .tags(tags)
                        .register(registry);
            }
        }
    }
}
