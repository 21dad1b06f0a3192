package dev.sluice.tracker;

import dev.sluice.model.Counts;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.LaneSizes;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Paces.Pace;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.BackPressureStrategy;
import io.smallrye.mutiny.subscription.MultiEmitter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Snapshots of progress, once or as a {@code Multi}. They come from counts and index ranges, never from a scan. */
public final class Tracker {
    private static final long TICK_MS = 1000;
    /** How many lanes and delayed tasks are looked at to say why a scope waits. */
    private static final int SAMPLE = 50;

    private record View(Scope scope, int tasks) {}

    private final Store store;
    private final Scheduler loop;
    private final Supplier<@Nullable Waits> localWaits;
    private final Paces paces = new Paces();
    private final Forecaster forecaster;
    private final Map<View, Set<MultiEmitter<? super Snapshot>>> watchers = new HashMap<>();

    /** The suppliers are asked on the event loop, and give null where another replica dispatches. */
    public Tracker(
            Store store,
            Scheduler loop,
            Supplier<@Nullable Waits> localWaits,
            Supplier<@Nullable Outlooks> localOutlooks) {
        this.store = store;
        this.loop = loop;
        this.localWaits = localWaits;
        this.forecaster = new Forecaster(store, loop, paces, localWaits, localOutlooks);
        store.listen(paces::onCommit);
    }

    /** Reads the store together with the dispatcher's reasons for waiting. */
    public <T extends @Nullable Object> Uni<T> query(BiFunction<Sql, Waits, T> work) {
        return loop.call(localWaits).chain(waits -> query(waits, work));
    }

    private <T extends @Nullable Object> Uni<T> query(@Nullable Waits local, BiFunction<Sql, Waits, T> work) {
        return store.query(sql -> work.apply(sql, local == null ? Waits.published(sql) : local));
    }

    public Uni<Snapshot> snapshot(Scope scope, int tasks) {
        return loop.call(forecaster::current)
                .chain(forecast -> forecast)
                .emitOn(loop)
                .chain(forecast -> {
                    Pace pace = paces.of(scope, loop.now());
                    return query(
                            localWaits.get(), (sql, waits) -> read(sql, new View(scope, tasks), pace, forecast, waits));
                });
    }

    /**
     * A snapshot at once and then every second. Those who watch the same thing share one read, and one who falls
     * behind gets only the latest.
     */
    public Multi<Snapshot> snapshots(Snapshot first, Scope scope, int tasks) {
        var view = new View(scope, tasks);
        Multi<Snapshot> later = Multi.createFrom()
                .<Snapshot>emitter(watcher -> loop.execute(() -> watch(view, watcher)), BackPressureStrategy.LATEST)
                .filter(snapshot -> snapshot.at() >= first.at());
        return Multi.createBy().concatenating().streams(Multi.createFrom().item(first), later);
    }

    private void watch(View view, MultiEmitter<? super Snapshot> watcher) {
        Set<MultiEmitter<? super Snapshot>> audience = watchers.computeIfAbsent(view, unwatched -> {
            Set<MultiEmitter<? super Snapshot>> first = new LinkedHashSet<>();
            tickAt(loop.now() + TICK_MS, view, first);
            return first;
        });
        audience.add(watcher);
    }

    private void tickAt(long time, View view, Set<MultiEmitter<? super Snapshot>> audience) {
        loop.at(time, () -> {
            audience.removeIf(MultiEmitter::isCancelled);
            if (audience.isEmpty()) {
                watchers.remove(view);
                return;
            }
            snapshot(view.scope(), view.tasks())
                    .emitOn(loop)
                    .eventually(() -> tickAt(Math.max(time + TICK_MS, loop.now()), view, audience))
                    .subscribe()
                    .with(
                            snapshot -> audience.forEach(watcher -> watcher.emit(snapshot)),
                            StoreFaults.logUnlessOutage("A snapshot"));
        });
    }

    private Snapshot read(Sql sql, View view, Pace pace, Forecast forecast, Waits waits) {
        long now = loop.now();
        Scope scope = TenantTable.widened(sql, view.scope());
        CountTable.Run run = CountTable.covered(sql, scope, now);
        Counts counts = run.counts();
        List<LaneKey> lanes = counts.queued() == 0 ? List.of() : Backlog.lanes(sql, scope, SAMPLE);
        List<Task> tasks = new ArrayList<>();
        if (counts.processing() > 0 && view.tasks() > 0) {
            tasks.addAll(TaskPages.withStatus(sql, scope, Status.PROCESSING, 0, view.tasks()));
        }
        if (counts.total() > counts.active() && tasks.size() < view.tasks()) {
            TaskPages.page(
                            sql,
                            scope,
                            Status.FINISHED,
                            Order.LATEST_FINISHED,
                            Long.MAX_VALUE,
                            view.tasks() - tasks.size())
                    .stream()
                    .filter(task -> task.version() > run.afterEvent())
                    .forEach(tasks::add);
        }
        if (counts.queued() > 0 && tasks.size() < view.tasks()) {
            Controls controls = store.controls();
            Backlog.nextToStart(sql, lanes, view.tasks() - tasks.size()).stream()
                    .filter(task -> controls.massCancelOf(task) == null)
                    .forEach(tasks::add);
            tasks.addAll(delayed(sql, scope, view.tasks() - tasks.size(), view.tasks()));
        }
        Waiting waiting = counts.queued() == 0 ? null : whyWaiting(sql, scope, lanes, waits, now);
        // A task that may not start yet is in no lane, and still the end must wait for it.
        double delay = counts.queued() == 0 ? 0 : (lastDue(sql, scope) - now) / 1000.0;
        OptionalDouble eta = forecast.seconds(scope, counts, pace).stream()
                .map(seconds -> Math.max(seconds, delay))
                .findAny();
        return Snapshot.of(
                now,
                counts,
                CountTable.usageOf(sql, scope, run),
                pace.perSecond(),
                eta,
                waiting == null ? null : waiting.shownTo(scope.tenant()),
                tasks);
    }

    /** The index of due times is everyone's, so a tenant goes by its first tasks. */
    private static long lastDue(Sql sql, Scope scope) {
        if (scope.queue() != null || scope.group() != null) {
            return 0;
        }
        return scope.tenant() == null
                ? LaneSizes.lastDue(sql)
                : delayed(sql, scope, SAMPLE, SAMPLE).stream()
                        .mapToLong(Task::dueAt)
                        .max()
                        .orElse(0);
    }

    private @Nullable Waiting whyWaiting(Sql sql, Scope scope, List<LaneKey> lanes, Waits waits, long now) {
        if (!store.healthy()) {
            return new Waiting(Waiting.Reason.STORE_UNAVAILABLE, Waiting.INDEFINITELY, "the store cannot commit");
        }
        if (lanes.isEmpty()) {
            List<Task> soonest = delayed(sql, scope, 1, SAMPLE);
            return soonest.isEmpty() ? null : waits.of(soonest.get(0), now);
        }
        Waiting gravest = null;
        for (LaneKey lane : lanes) {
            gravest = Waiting.graver(gravest, waits.of(lane));
        }
        return gravest;
    }

    /** Of the scope's first {@code among} queued tasks, those that are not ready, soonest first. */
    private static List<Task> delayed(Sql sql, Scope scope, int limit, int among) {
        return limit == 0
                ? List.of()
                : TaskPages.withStatus(sql, scope, Status.QUEUED, 0, among).stream()
                        .filter(task -> !task.ready())
                        .sorted(Comparator.comparingLong(Task::dueAt))
                        .limit(limit)
                        .toList();
    }
}
