package dev.sluice.dispatch.lanes;

import dev.sluice.model.Tenant;
import dev.sluice.quota.TenantTurns;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lanes of one model in one queue: tenants in the order of their turns, and each one's lanes in the order of theirs. */
public final class LaneOrder {
    /** One tenant's. There is at least one. */
    public static final class TenantLanes {
        public final SortedSet<Lane> lanes = new TreeSet<>(Lane.TURNS);

        private final Tenant tenant;

        /** These two place it among others, and change only while it is out of that order. */
        private double turn;

        private long placedAt;

        /** Its first lane, among those of other models. */
        private Contenders.@Nullable Entry filed;

        private TenantLanes(Tenant tenant) {
            this.tenant = tenant;
        }
    }

    private static final Comparator<TenantLanes> TURNS =
            Comparator.<TenantLanes>comparingDouble(own -> own.turn).thenComparingLong(own -> own.placedAt);

    /** The last walk of the {@link Contenders} that came by. */
    long lastWalk;

    private final ModelLanes model;
    private final Contenders contenders;
    private final Supplier<TenantTurns> deciding;
    private final Map<Tenant, TenantLanes> byTenant = new HashMap<>();
    private final SortedSet<TenantLanes> inTurn = new TreeSet<>(TURNS);
    private TenantTurns turns;
    private long placings;

    LaneOrder(ModelLanes model, Contenders contenders, Supplier<TenantTurns> deciding) {
        this.model = model;
        this.contenders = contenders;
        this.deciding = deciding;
        this.turns = deciding.get();
    }

    /** A tenant's turn also moves with its live calls and later steps, which is noticed when it comes first. */
    public SortedSet<TenantLanes> tenants() {
        if (inTurn.size() > 1 && !deciding.get().equals(turns)) {
            turns = deciding.get();
            List.copyOf(inTurn).forEach(this::place);
        }
        while (inTurn.size() > 1 && inTurn.first().turn != turns.of(inTurn.first().tenant)) {
            place(inTurn.first());
        }
        return inTurn;
    }

    public Lane first() {
        return tenants().first().lanes.first();
    }

    public Stream<Lane> stream() {
        return tenants().stream().flatMap(own -> own.lanes.stream());
    }

    @Nullable
    Lane lastOf(Tenant tenant) {
        TenantLanes own = byTenant.get(tenant);
        return own == null ? null : own.lanes.last();
    }

    void add(Lane lane) {
        TenantLanes own = byTenant.computeIfAbsent(lane.tenant, TenantLanes::new);
        if (own.lanes.isEmpty()) {
            contenders.models += inTurn.isEmpty() ? 1 : 0;
            place(own);
        }
        own.lanes.add(lane);
        refile(own);
    }

    /** Runs a change of the lane's priority or turn. */
    void move(Lane lane, Runnable change) {
        TenantLanes own = byTenant.get(lane.tenant);
        if (own != null) {
            own.lanes.remove(lane);
            change.run();
            own.lanes.add(lane);
            if (inTurn.size() > 1 && own.turn != turns.of(own.tenant)) {
                place(own);
            }
        }
    }

    /** Returns whether any lane is left. */
    boolean remove(Lane lane) {
        TenantLanes own = byTenant.get(lane.tenant);
        if (own != null && own.lanes.remove(lane)) {
            refile(own);
            if (own.lanes.isEmpty()) {
                byTenant.remove(lane.tenant);
                inTurn.remove(own);
                contenders.models -= inTurn.isEmpty() ? 1 : 0;
            }
        }
        return !byTenant.isEmpty();
    }

    /** Follows any change of the lane's place or its front. */
    void refile(Lane lane) {
        TenantLanes own = byTenant.get(lane.tenant);
        if (own != null) {
            refile(own);
        }
    }

    private void refile(TenantLanes own) {
        Lane first = own.lanes.isEmpty() ? null : own.lanes.first();
        Contenders.Entry before = own.filed;
        if (first != null
                && before != null
                && before.lane().equals(first)
                && before.priority() == first.priority
                && before.seq() == first.front().seq()) {
            return;
        }
        own.filed = first == null ? null : contenders.add(first, model, this);
        if (before != null) {
            contenders.remove(before);
        }
    }

    private void place(TenantLanes own) {
        inTurn.remove(own);
        own.turn = turns.of(own.tenant);
        own.placedAt = ++placings;
        inTurn.add(own);
    }
}
