package dev.sluice.tracker;

import dev.sluice.model.Event;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Tenant;
import dev.sluice.store.write.Commit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How fast each scope has been finishing tasks lately. Lives on the event loop. */
public final class Paces {
    /** Tasks finished a second, how long one runs, and by how much running ones have been silent for longer than usual. */
    public record Pace(double perSecond, double latencySeconds, double overdueSeconds) {}

    private static final int MOST_SCOPES = 16_384;
    /** A sample needs a finished task, so slow work is averaged over a longer time than fast work. */
    private static final int SAMPLES = 20;

    private static final long SAMPLE_MS = 1000;
    /** A task that is queued this long after the last finish resets the measurement. */
    private static final long SILENCE_MS = 60_000;

    private static final class Sample {
        final long from;
        long to;
        long finished;

        Sample(long from, long to) {
            this.from = from;
            this.to = to;
        }
    }

    private static final class ScopeStats {
        final Deque<Sample> samples = new ArrayDeque<>();
        /** When a task last finished or, until one has, when the first started. */
        long mark;
        /** The first start since the provider last answered, or 0. */
        long awaitedSince;
        /** The start of the one running task whose latency is being sampled. */
        @Nullable
        Event timed;

        double latencyMs;

        private void time(Event event) {
            if (timed == null) {
                timed = event.status() == Status.PROCESSING ? event : null;
            } else if (event.taskSeq() == timed.taskSeq()) {
                if (event.status() == Status.COMPLETED) {
                    latencyMs += (event.at() - timed.at() - latencyMs) / (latencyMs == 0 ? 1 : 4);
                }
                timed = null;
            }
        }

        void note(Event event) {
            time(event);
            Status status = event.status();
            if (status == Status.PROCESSING) {
                awaitedSince = awaitedSince == 0 ? event.at() : awaitedSince;
            } else if (status.finished() || event.error() != null) {
                awaitedSince = 0;
            }
            if (status == Status.QUEUED && event.at() - mark > SILENCE_MS) {
                samples.clear();
                mark = 0;
            } else if (status == Status.PROCESSING && mark == 0) {
                mark = event.at();
            } else if ((status == Status.COMPLETED || status == Status.FAILED) && mark > 0) {
                if (samples.isEmpty() || samples.getLast().to - samples.getLast().from >= SAMPLE_MS) {
                    samples.add(new Sample(mark, event.at()));
                }
                if (samples.size() > SAMPLES) {
                    samples.removeFirst();
                }
                mark = event.at();
                samples.getLast().to = mark;
                samples.getLast().finished++;
            }
        }
    }

    private final Map<Scope, ScopeStats> byScope = new LinkedHashMap<>(64, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Scope, ScopeStats> eldest) {
            return size() > MOST_SCOPES;
        }
    };

    void onCommit(Commit commit) {
        note(commit.changes().stream().map(Commit.Change::event).toList());
    }

    public void note(List<Event> events) {
        Event previous = null;
        List<ScopeStats> covering = List.of();
        for (Event event : events) {
            if (previous == null
                    || !previous.queue().equals(event.queue())
                    || !previous.group().equals(event.group())) {
                Tenant tenant = Tenant.of(event.group());
                covering = List.of(
                        statsOf(Scope.ALL),
                        statsOf(new Scope(event.queue(), null)),
                        statsOf(Scope.of(tenant)),
                        statsOf(new Scope(tenant, event.queue(), null)),
                        statsOf(new Scope(null, event.group())),
                        statsOf(new Scope(event.queue(), event.group())));
            }
            previous = event;
            for (ScopeStats stats : covering) {
                stats.note(event);
            }
        }
    }

    private ScopeStats statsOf(Scope scope) {
        return byScope.computeIfAbsent(scope, absent -> new ScopeStats());
    }

    /** The rate falls while nothing finishes for longer than usual. */
    public Pace of(Scope scope, long now) {
        ScopeStats stats = byScope.getOrDefault(scope, new ScopeStats());
        long awaitedMs = stats.awaitedSince == 0 ? 0 : Math.max(0, now - stats.awaitedSince);
        if (stats.samples.isEmpty()) {
            return new Pace(0, 0, awaitedMs / 1000.0);
        }
        long finished =
                stats.samples.stream().mapToLong(sample -> sample.finished).sum();
        double span = stats.mark - stats.samples.getFirst().from;
        double usualMs = span / finished;
        double lateMs = Math.max(0, now - stats.mark - usualMs);
        return new Pace(
                finished * 1000.0 / Math.max(span + lateMs, 1),
                stats.latencyMs / 1000,
                Math.max(0, awaitedMs - usualMs) / 1000);
    }
}
