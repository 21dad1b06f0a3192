package dev.sluice.tracker;

import dev.sluice.store.Commit;
import dev.sluice.task.Event;
import dev.sluice.task.Scope;
import dev.sluice.task.Status;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How fast each scope has been finishing tasks lately. Lives on the engine's thread. */
final class Paces {
    private static final int MOST_SCOPES = 8192;
    /** Seconds in which something finished. Slow work is thus judged over a longer time than fast work. */
    private static final int SAMPLES = 20;

    private static final long SAMPLE_MS = 1000;
    /** A task that is queued after so long a silence begins a new measure. */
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

    private static final class Pace {
        final Deque<Sample> samples = new ArrayDeque<>();
        /** The first start, and after that the last finish. */
        long mark;

        void note(Event event) {
            Status status = event.status();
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

    private final Map<Scope, Pace> paces = new LinkedHashMap<>(64, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Scope, Pace> eldest) {
            return size() > MOST_SCOPES;
        }
    };

    void onCommit(Commit commit) {
        Event previous = null;
        List<Pace> covering = List.of();
        for (Commit.Change change : commit.changes()) {
            Event event = change.event();
            if (previous == null
                    || !previous.queue().equals(event.queue())
                    || !previous.group().equals(event.group())) {
                covering = List.of(
                        paceOf(Scope.ALL),
                        paceOf(new Scope(event.queue(), null)),
                        paceOf(new Scope(null, event.group())),
                        paceOf(new Scope(event.queue(), event.group())));
            }
            previous = event;
            for (Pace pace : covering) {
                pace.note(event);
            }
        }
    }

    private Pace paceOf(Scope scope) {
        return paces.computeIfAbsent(scope, absent -> new Pace());
    }

    /** It falls while nothing finishes for longer than usual. */
    double tasksPerSecond(Scope scope, long now) {
        Pace pace = paces.get(scope);
        if (pace == null || pace.samples.isEmpty()) {
            return 0;
        }
        long finished =
                pace.samples.stream().mapToLong(sample -> sample.finished).sum();
        double span = pace.mark - pace.samples.getFirst().from;
        double overdue = Math.max(0, now - pace.mark - span / finished);
        return finished * 1000.0 / Math.max(span + overdue, 1);
    }
}
