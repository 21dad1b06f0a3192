package dev.sluice.tracker;

import dev.sluice.model.Counts;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.LaneSizes;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a {@link Forecast} needs. Every estimate depends on the whole backlog, so all scopes share one briefly.
 */
final class Forecaster {
    private static final long FRESH_MS = 250;
    /** The most lanes read in all, though at least one is read for every queue. */
    private static final int MOST_LANES = 100;

    private record Backlogged(QueueSettings settings, Counts counts, List<LaneSizes.Size> lanes) {}

    private record Reading(List<Backlogged> queues, Outlooks outlooks, Waits waits) {}

    private final Store store;
    private final Scheduler loop;
    private final Paces paces;
    private final Supplier<@Nullable Waits> localWaits;
    private final Supplier<@Nullable Outlooks> localOutlooks;
    private @Nullable Uni<Forecast> latest;
    private long madeAt;

    Forecaster(
            Store store,
            Scheduler loop,
            Paces paces,
            Supplier<@Nullable Waits> localWaits,
            Supplier<@Nullable Outlooks> localOutlooks) {
        this.store = store;
        this.loop = loop;
        this.paces = paces;
        this.localWaits = localWaits;
        this.localOutlooks = localOutlooks;
    }

    /** Call on the event loop. */
    Uni<Forecast> current() {
        long now = loop.now();
        if (latest == null || Math.abs(now - madeAt) >= FRESH_MS) {
            madeAt = now;
            Waits waits = localWaits.get();
            Outlooks outlooks = localOutlooks.get();
            latest = store.query(sql -> new Reading(
                            queues(sql),
                            outlooks == null ? Outlooks.published(sql) : outlooks,
                            waits == null ? Waits.published(sql) : waits))
                    .emitOn(loop)
                    .map(reading -> forecast(reading, now))
                    .memoize()
                    .indefinitely();
        }
        return latest;
    }

    private List<Backlogged> queues(Sql sql) {
        Map<String, Counts> active = new HashMap<>(CountTable.byQueue(sql));
        active.values().removeIf(counts -> counts.active() == 0);
        int lanes = Math.max(1, MOST_LANES / Math.max(1, active.size()));
        return store.controls().queues().values().stream()
                .filter(queue -> active.containsKey(queue.name()))
                .map(queue -> {
                    Counts counts = active.getOrDefault(queue.name(), Counts.NONE);
                    return new Backlogged(queue, counts, LaneSizes.of(sql, queue.name(), counts.queued(), lanes));
                })
                .toList();
    }

    private Forecast forecast(Reading reading, long now) {
        List<Forecast.Queue> queues = reading.queues().stream()
                .map(queue -> new Forecast.Queue(
                        queue.settings(),
                        queue.counts(),
                        paces.of(new Scope(queue.settings().name(), null), now),
                        queue.lanes()))
                .toList();
        return new Forecast(
                now,
                queues,
                reading.outlooks(),
                reading.waits(),
                store.controls().tenants()::weightOf);
    }
}
