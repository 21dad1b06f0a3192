package dev.sluice.dispatch.lanes;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.Backlog.Position;
import dev.sluice.store.write.Controls;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The dispatcher's window on the backlog: a bounded number of rows, without their inputs. It loads through the
 * writer, so what it reads and the commits that it hears of form one order.
 */
public final class Lanes {
    private static final int TASKS_IN_ALL = 32_768;
    /** Half of it is loaded at a time, which holds up a commit, and outlasts the starts of one. */
    private static final int MOST_IN_A_LANE = 512;

    private static final int LEAST_IN_A_LANE = 2;
    private static final Store.Batch<Backlog.Stretch, List<Task>> LOAD =
            (tx, stretches) -> Backlog.load(tx.sql(), stretches);
    private final Store store;
    private final Precedence precedence;
    private final LongPredicate running;
    private final Runnable wake;
    private final Map<LaneKey, Lane> lanes = new HashMap<>();
    private final Map<String, Lane.Group> groups = new HashMap<>();
    private final Map<ModelLanes.Key, ModelLanes> byModel = new LinkedHashMap<>();
    private final Map<String, Contenders> byQueue = new LinkedHashMap<>();
    private final Map<String, LaneSearch> searches = new HashMap<>();
    private final Map<Long, Task> held = new HashMap<>();
    private Controls controls;
    private long turns;

    /** {@code running} tells the tasks whose claim may not be on disk yet, and which must not be queued a second time. */
    public Lanes(Store store, Controls controls, Precedence precedence, LongPredicate running, Runnable wake) {
        this.precedence = precedence;
        this.store = store;
        this.controls = controls;
        this.running = running;
        this.wake = wake;
        follow(controls);
    }

    public Collection<ModelLanes> byModel() {
        return byModel.values();
    }

    /** Of the queues that have lanes. */
    public Collection<Contenders> byQueue() {
        return byQueue.values();
    }

    public boolean hasTasksFor(String model) {
        return byModel.containsKey(new ModelLanes.Key(model, Tier.STANDARD))
                || byModel.containsKey(new ModelLanes.Key(model, Tier.FLEX));
    }

    /** Whether enough of the queue's lanes are known to say which should go first. */
    public boolean inOrder(String queue) {
        return searchOf(queue).inOrder();
    }

    /** By model, what the tasks in memory will ask of its quota. */
    public Map<String, List<TokenDemand>> upcoming() {
        return held.values().stream()
                .map(Task::next)
                .collect(groupingBy(RequestEstimate::model, mapping(RequestEstimate::demand, toList())));
    }

    /** Takes in new queues, and drops all that a new mass cancel has cancelled. */
    public void follow(Controls changed) {
        List<Scope> cancelled = changed.massCancels().stream()
                .filter(cancel -> !controls.massCancels().contains(cancel))
                .map(Controls.MassCancel::scope)
                .toList();
        controls = changed;
        for (Scope scope : cancelled) {
            lanes.values().stream()
                    .filter(lane -> scope.covers(lane.key.queue(), lane.key.group()))
                    .toList()
                    .forEach(lane -> empty(lane, Position.END));
        }
        changed.queues().keySet().forEach(queue -> searchOf(queue).proceed(null));
    }

    /** Reads the queue from its beginning, so that the tasks which were set aside come back. */
    public void reload(String queue) {
        for (Lane lane : List.copyOf(lanes.values())) {
            if (lane.key.queue().equals(queue)) {
                empty(lane, Position.START);
            }
        }
        searchOf(queue).restart();
    }

    private void empty(Lane lane, Position horizon) {
        lane.window.values().forEach(task -> held.remove(task.seq()));
        lane.window.clear();
        lane.horizon = horizon;
        changed(lane, false);
    }

    /** A task has become ready. */
    public void offer(Task task) {
        if (controls.massCancelOf(task) != null) {
            return;
        }
        // A change of tier leaves the version as it is.
        withdraw(task.seq(), task.version() + 1);
        LaneKey key = LaneKey.of(task);
        Lane lane = lanes.get(key);
        if (lane == null) {
            // A lane that may have been left to the store can hold older tasks.
            long priority = task.spec().priority();
            lane = open(key, priority, searchOf(key.queue()).complete() ? Position.END : Position.START);
        }
        if (lane != null) {
            if (Position.of(task).compareTo(lane.horizon) <= 0) {
                hold(lane, task);
                trim(lane);
            }
            changed(lane, false);
        }
    }

    /** Forgets the task, if its row is older than that event. */
    public void withdraw(long seq, long eventId) {
        Task task = held.get(seq);
        if (task != null && task.version() < eventId) {
            remove(task, false);
        }
    }

    /** Takes the task out for a start, which uses its lane's turn. */
    public void take(Task task) {
        remove(task, true);
    }

    /** Leaves the task to the store until {@link #reload}. */
    public void setAside(Task task) {
        Lane lane = lanes.get(LaneKey.of(task));
        if (lane != null) {
            lane.sifting = true;
        }
        remove(task, false);
    }

    private void remove(Task task, boolean started) {
        held.remove(task.seq());
        Lane lane = lanes.get(LaneKey.of(task));
        if (lane != null) {
            lane.window.remove(Position.of(task));
            lane.sifting &= !started;
            if (started) {
                precedence.started(lane, controls.tenants(), capacity() / 2);
                contendersIn(lane.key.queue()).started(lane.tenant);
            }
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
        while (lane.window.size() > capacity()) {
            Position last = lane.window.pollLastEntry().getKey();
            held.remove(last.seq());
            var before = new Position(last.priority(), last.seq() - 1);
            lane.horizon = before.compareTo(lane.horizon) < 0 ? before : lane.horizon;
        }
    }

    /** Takes in the lanes that a search has found. */
    void found(List<Backlog.LaneHead> heads) {
        List<Lane> opened = new ArrayList<>();
        for (Backlog.LaneHead head : heads) {
            Lane lane = lanes.containsKey(head.key())
                    ? null
                    : open(head.key(), head.priority(), new Position(head.priority(), 0));
            if (lane != null) {
                opened.add(lane);
            }
        }
        opened.stream().filter(lane -> lane.equals(lanes.get(lane.key))).forEach(lane -> changed(lane, false));
        wake.run();
    }

    private @Nullable Lane open(LaneKey key, long priority, Position horizon) {
        if (!searchOf(key.queue()).admits(key, priority)) {
            return null;
        }
        Lane.Group group = groups.computeIfAbsent(key.group(), name -> new Lane.Group(++turns));
        var lane = new Lane(key, group, horizon, ++turns);
        group.lanes++;
        lanes.put(key, lane);
        order(key).add(lane);
        return lane;
    }

    /** The lane whose turn would come last. */
    @Nullable
    Lane lastLane(String queue, ModelLanes.Key model, Tenant tenant) {
        ModelLanes ofModel = byModel.get(model);
        LaneOrder order = ofModel == null ? null : ofModel.byQueue.get(queue);
        return order == null ? null : order.lastOf(tenant);
    }

    /** Leaves the lane to the store, where the search will find it again. */
    void evict(Lane lane) {
        lane.window.values().forEach(task -> held.remove(task.seq()));
        drop(lane);
    }

    private LaneOrder order(LaneKey key) {
        ModelLanes model = byModel.computeIfAbsent(ModelLanes.Key.of(key), first -> new ModelLanes());
        return model.byQueue.computeIfAbsent(
                key.queue(),
                queue -> new LaneOrder(model, contendersIn(queue), () -> precedence.turnsAt(key.model(), queue)));
    }

    private Contenders contendersIn(String queue) {
        return byQueue.computeIfAbsent(queue, first -> new Contenders(queue, precedence.turnsIn(queue)));
    }

    /** Puts the lane in its new place, and refills it or lets it go. */
    private void changed(Lane lane, boolean tookTurn) {
        if (lane.window.isEmpty() && lane.complete()) {
            drop(lane);
            searchOf(lane.key.queue()).proceed(lane.key);
            return;
        }
        LaneOrder order = order(lane.key);
        if (tookTurn || lane.priority != lane.front().priority()) {
            order.move(lane, () -> {
                lane.priority = lane.front().priority();
                if (tookTurn) {
                    lane.turn = ++turns;
                    lane.group.turn = turns;
                }
            });
        }
        order.refile(lane);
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
        byModel.computeIfPresent(ModelLanes.Key.of(key), (model, ofModel) -> {
            ofModel.byQueue.computeIfPresent(key.queue(), (queue, order) -> order.remove(lane) ? order : null);
            return ofModel.byQueue.isEmpty() ? null : ofModel;
        });
        byQueue.computeIfPresent(key.queue(), (queue, contenders) -> contenders.models == 0 ? null : contenders);
        searchOf(key.queue()).dropped(key);
    }

    private void load(Lane lane) {
        lane.loading = true;
        Position from = lane.horizon;
        int wanted = capacity() - lane.window.size();
        store.writeUntilCommitted(LOAD, new Backlog.Stretch(lane.key, from, wanted))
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
                                .filter(task -> !running.test(task.seq()) && controls.massCancelOf(task) == null)
                                .forEach(task -> hold(lane, task));
                    }
                    changed(lane, false);
                    wake.run();
                });
    }

    private LaneSearch searchOf(String queue) {
        return searches.computeIfAbsent(queue, name -> new LaneSearch(store, name, this));
    }
}
