package dev.sluice.dispatch.lanes;

import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.Backlog.Position;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The first few ready tasks of one queue, group, model and tier. The rest stay in the store. */
public final class Lane {
    /** Among one tenant's lanes of one model: the higher priority, then the one that has waited longest for a turn. */
    static final Comparator<Lane> TURNS =
            Comparator.<Lane>comparingLong(lane -> -lane.priority).thenComparingLong(lane -> lane.turn);

    /** Between models the group's turn counts, so that a group of several models runs in arrival order. */
    static final Comparator<Lane> ACROSS_MODELS = Comparator.<Lane>comparingLong(lane -> -lane.priority)
            .thenComparingLong(lane -> lane.group.turn)
            .thenComparingLong(lane -> lane.front().seq());

    /** What the lanes of one group share. */
    static final class Group {
        long turn;
        int lanes;

        Group(long turn) {
            this.turn = turn;
        }
    }

    public final LaneKey key;
    final Tenant tenant;
    final Group group;
    final TreeMap<Position, Task> window = new TreeMap<>();
    /** Every ready task up to here is in the window or running. At the end, the store holds no others. */
    Position horizon;

    boolean loading;

    /** Its last task was set aside, as all that follow may be. */
    boolean sifting;
    /** These two place the lane among others, and change only while it is out of that order. */
    long priority;

    long turn;

    Lane(LaneKey key, Group group, Position horizon, long turn) {
        this.key = key;
        this.tenant = Tenant.of(key.group());
        this.group = group;
        this.horizon = horizon;
        this.priority = horizon.priority();
        this.turn = turn;
    }

    boolean complete() {
        return horizon.equals(Position.END);
    }

    /** Where the next task stands or, while it is being loaded, the best that it could. */
    Position front() {
        return window.isEmpty() ? horizon : window.firstKey();
    }

    /** Whether lanes behind it should wait while it is being loaded. */
    public boolean keepsItsPlace() {
        return !sifting;
    }

    /** Null while it is being loaded. */
    public @Nullable Task head() {
        Map.Entry<Position, Task> first = window.firstEntry();
        return first == null ? null : first.getValue();
    }

    /** What to send while requests are being refused, so that no one task uses up its retries on that. */
    public @Nullable Task leastTried() {
        return window.values().stream()
                .min(Comparator.comparingInt(task -> task.attemptCounts().attempts()))
                .orElse(null);
    }
}
