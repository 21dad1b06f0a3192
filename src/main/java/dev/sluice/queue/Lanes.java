package dev.sluice.queue;

import dev.sluice.store.Backlog;
import dev.sluice.store.Backlog.LaneKey;
import dev.sluice.store.Backlog.Position;
import dev.sluice.store.Controls;
import dev.sluice.store.Store;
import dev.sluice.task.Scope;
import dev.sluice.task.Task;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The dispatcher's window on the backlog: a bounded number of rows, without their inputs. It loads through the
 * writer, so what it reads and the commits that it hears of form one order.
 */
final class Lanes {
    private static final int TASKS_IN_ALL = 32_768;
    private static final int MOST_IN_A_LANE = 2048;
    private static final int LEAST_IN_A_LANE = 2;
    /** In one queue. Further lanes join as these empty. */
    private static final int MOST_LANES = 20_000;

    private static final int LANES_A_SEARCH = 1000;

    /** The lanes that wait for one model, by queue. */
    static final class Demand {
        final Map<String, TreeSet<Lane>> byQueue = new LinkedHashMap<>();
        /** The dispatcher's last round in which nothing of this model could start. */
        long stuckInRound = -1;

        boolean hasLaneAheadOf(Lane rival) {
            for (TreeSet<Lane> order : byQueue.values()) {
                if (Lane.ACROSS_MODELS.compare(order.first(), rival) < 0) {
                    return true;
                }
            }
            return false;
        }
    }

    /** How many of a queue's lanes are in memory, and how far the search for the others has come. */
    private static final class Census {
        int lanes;
        boolean missed = true;
        boolean searching;

        @Nullable
        String nextGroup;

        boolean whole() {
            return !missed && !searching && nextGroup == null;
        }
    }

    private final Store store;
    private final LongPredicate running;
    private final Runnable wake;
    private final Map<LaneKey, Lane> lanes = new HashMap<>();
    private final Map<String, Lane.Group> groups = new HashMap<>();
    private final Map<String, Demand> demands = new LinkedHashMap<>();
    private final Map<String, Census> censuses = new HashMap<>();
    private final Map<Long, Task> held = new HashMap<>();
    private Controls controls;
    private long turns;

    /** {@code running} tells the tasks that the dispatcher has in hand, which must not be queued a second time. */
    Lanes(Store store, Controls controls, LongPredicate running, Runnable wake) {
        this.store = store;
        this.controls = controls;
        this.running = running;
        this.wake = wake;
        follow(controls);
    }

    Collection<Demand> demands() {
        return demands.values();
    }

    boolean hasBacklog(String queue) {
        return census(queue).lanes > 0;
    }

    /** While lanes are being looked for, it is not known which should go first. */
    boolean searching(String queue) {
        return census(queue).searching;
    }

    /** Takes in new queues, and drops all that a new sweep has cancelled. */
    void follow(Controls changed) {
        List<Scope> swept = changed.sweeps().stream()
                .filter(sweep -> !controls.sweeps().contains(sweep))
                .map(Controls.Sweep::scope)
                .toList();
        controls = changed;
        for (Scope scope : swept) {
            lanes.values().stream()
                    .filter(lane -> scope.covers(lane.key.queue(), lane.key.group()))
                    .toList()
                    .forEach(this::empty);
        }
        changed.queues().keySet().forEach(this::search);
    }

    private void empty(Lane lane) {
        lane.window.values().forEach(task -> held.remove(task.seq()));
        lane.window.clear();
        lane.horizon = Position.END;
        changed(lane, false);
    }

    /** A task has become ready. One that is in hand is always taken, since no load would bring it. */
    void offer(Task task) {
        if (controls.sweepOf(task) != null) {
            return;
        }
        withdraw(task.seq(), task.version());
        boolean inHand = running.test(task.seq());
        Lane lane = laneFor(LaneKey.of(task), inHand);
        if (lane != null) {
            if (inHand || Position.of(task).compareTo(lane.horizon) <= 0) {
                hold(lane, task);
                trim(lane);
            }
            changed(lane, false);
        }
    }

    /** Forgets the task, if its row is older than that event. */
    void withdraw(long seq, long eventId) {
        Task task = held.get(seq);
        if (task != null && task.version() < eventId) {
            remove(task, false);
        }
    }

    /** Takes the task out for a start, which uses its lane's turn. */
    void take(Task task) {
        remove(task, true);
    }

    private void remove(Task task, boolean started) {
        held.remove(task.seq());
        Lane lane = lanes.get(LaneKey.of(task));
        if (lane != null) {
            lane.window.remove(Position.of(task));
            changed(lane, started);
        }
    }

    private void hold(Lane lane, Task task) {
        held.put(task.seq(), task);
        lane.window.put(Position.of(task), task);
    }

    private int capacity() {
        return Math.max(LEAST_IN_A_LANE, Math.min(MOST_IN_A_LANE, TASKS_IN_ALL / Math.max(1, lanes.size())));
    }

    private void trim(Lane lane) {
        while (lane.window.size() > capacity()
                && !running.test(lane.window.lastKey().seq())) {
            Position last = lane.window.pollLastEntry().getKey();
            held.remove(last.seq());
            var before = new Position(last.priority(), last.seq() - 1);
            lane.horizon = before.compareTo(lane.horizon) < 0 ? before : lane.horizon;
        }
    }

    private @Nullable Lane laneFor(LaneKey key, boolean always) {
        Lane lane = lanes.get(key);
        if (lane != null) {
            return lane;
        }
        Census census = census(key.queue());
        if (census.lanes >= MOST_LANES && !always) {
            census.missed = true;
            return null;
        }
        Lane.Group group = groups.computeIfAbsent(key.group(), name -> new Lane.Group(++turns));
        lane = new Lane(key, group, census.whole() ? Position.END : Position.START, ++turns);
        group.lanes++;
        census.lanes++;
        lanes.put(key, lane);
        order(key).add(lane);
        return lane;
    }

    private Set<Lane> order(LaneKey key) {
        return demands.computeIfAbsent(key.model(), model -> new Demand())
                .byQueue
                .computeIfAbsent(key.queue(), queue -> new TreeSet<>(Lane.TURNS));
    }

    /** Puts the lane in its new place, and refills it or lets it go. */
    private void changed(Lane lane, boolean tookTurn) {
        if (lane.window.isEmpty() && lane.complete()) {
            drop(lane);
            return;
        }
        if (tookTurn || lane.priority != lane.front().priority()) {
            Set<Lane> order = order(lane.key);
            order.remove(lane);
            lane.priority = lane.front().priority();
            if (tookTurn) {
                lane.turn = ++turns;
                lane.group.turn = turns;
            }
            order.add(lane);
        }
        if (!lane.complete() && !lane.loading && lane.window.size() <= capacity() / 2) {
            load(lane);
        }
    }

    private void drop(Lane lane) {
        LaneKey key = lane.key;
        lanes.remove(key);
        if (--lane.group.lanes == 0) {
            groups.remove(key.group());
        }
        demands.computeIfPresent(key.model(), (model, demand) -> {
            demand.byQueue.computeIfPresent(
                    key.queue(), (queue, order) -> order.remove(lane) && order.isEmpty() ? null : order);
            return demand.byQueue.isEmpty() ? null : demand;
        });
        census(key.queue()).lanes--;
        search(key.queue());
    }

    private void load(Lane lane) {
        lane.loading = true;
        Position from = lane.horizon;
        int wanted = capacity() - lane.window.size();
        store.insist(tx -> Backlog.after(tx.sql(), lane.key, from, wanted))
                .subscribe()
                .with(tasks -> {
                    lane.loading = false;
                    if (!lane.equals(lanes.get(lane.key))) {
                        return;
                    }
                    // If the window was trimmed meanwhile, these rows would leave a gap before them.
                    if (lane.horizon.equals(from)) {
                        lane.horizon = tasks.size() < wanted ? Position.END : Position.of(tasks.get(wanted - 1));
                        tasks.stream()
                                .filter(task -> !running.test(task.seq()) && controls.sweepOf(task) == null)
                                .forEach(task -> hold(lane, task));
                    }
                    changed(lane, false);
                    wake.run();
                });
    }

    private Census census(String queue) {
        return censuses.computeIfAbsent(queue, name -> new Census());
    }

    /** Looks in the store for lanes that are not in memory, as long as there is room for them. */
    private void search(String queue) {
        Census census = census(queue);
        if (census.whole() || census.searching || census.lanes > MOST_LANES - LANES_A_SEARCH) {
            return;
        }
        String from = census.nextGroup == null ? "" : census.nextGroup;
        census.missed &= census.nextGroup != null;
        census.searching = true;
        store.insist(tx -> Backlog.lanesFrom(tx.sql(), queue, from, LANES_A_SEARCH))
                .subscribe()
                .with(page -> {
                    List<Lane> found =
                            page.lanes().stream().map(key -> laneFor(key, true)).toList();
                    found.forEach(lane -> changed(lane, false));
                    census.searching = false;
                    census.nextGroup = page.nextGroup();
                    search(queue);
                    wake.run();
                });
    }
}
