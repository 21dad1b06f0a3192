package dev.sluice.dispatch.lanes;

import dev.sluice.model.Tenant;
import dev.sluice.quota.TenantTurns;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Of one queue, each tenant's first lane at each model, in the order of {@link Precedence#acrossModels}: by tenant, then by
 * priority and group, then by arrival. A start moves its tenant and its group as wholes, however many models they have.
 */
public final class Contenders {
    /** A lane as it stood when it was filed. */
    record Entry(Lane lane, ModelLanes model, LaneOrder order, long priority, long seq, long number) {}

    /** Returns whether to go on. */
    @FunctionalInterface
    public interface Visitor {
        boolean visit(Lane lane, ModelLanes model);
    }

    private record BandKey(long priority, Lane.Group group) {}

    /** One group's lanes of one priority. */
    private static final class Band {
        final BandKey key;
        final NavigableSet<Entry> entries = new TreeSet<>(ARRIVAL);

        /** The group's, when the band was placed. It only rises, so a band is placed anew when a walk meets it. */
        long turn;

        Band(BandKey key) {
            this.key = key;
            this.turn = key.group.turn;
        }
    }

    private static final class OfTenant {
        final Map<BandKey, Band> byKey = new HashMap<>();
        final NavigableSet<Band> bands = new TreeSet<>(BANDS);
        double turn;
        long placedAt;
    }

    private static final Comparator<Entry> ARRIVAL =
            Comparator.comparingLong(Entry::seq).thenComparingLong(Entry::number);
    private static final Comparator<Band> BANDS =
            Comparator.<Band>comparingLong(band -> -band.key.priority).thenComparingLong(band -> band.turn);
    private static final Comparator<OfTenant> TENANTS =
            Comparator.<OfTenant>comparingDouble(own -> own.turn).thenComparingLong(own -> own.placedAt);

    public final String queue;

    /** How many models have lanes in this queue. */
    int models;

    private final TenantTurns turns;
    private final Map<Tenant, OfTenant> byTenant = new HashMap<>();
    private final NavigableSet<OfTenant> tenants = new TreeSet<>(TENANTS);
    private long numbers;
    private int unvisited;

    Contenders(String queue, TenantTurns turns) {
        this.queue = queue;
        this.turns = turns;
    }

    /** Visits each model once, with the best of its lanes, and the best first. */
    public void walk(Visitor visitor) {
        long walk = ++numbers;
        unvisited = models;
        Predicate<Entry> goOn = entry -> {
            if (entry.order.lastWalk == walk) {
                return true;
            }
            entry.order.lastWalk = walk;
            return visitor.visit(entry.lane, entry.model) && --unvisited > 0;
        };
        for (OfTenant own : tenants) {
            if (!walk(own.bands, goOn)) {
                return;
            }
        }
    }

    private static boolean walk(NavigableSet<Band> bands, Predicate<Entry> goOn) {
        Band walked = null;
        for (Band band = bands.first(); band != null; band = walked == null ? bands.first() : bands.higher(walked)) {
            if (band.turn != band.key.group.turn) {
                bands.remove(band);
                band.turn = band.key.group.turn;
                bands.add(band);
                continue;
            }
            for (Entry entry : band.entries) {
                if (!goOn.test(entry)) {
                    return false;
                }
            }
            walked = band;
        }
        return true;
    }

    Entry add(Lane lane, ModelLanes model, LaneOrder order) {
        var entry = new Entry(lane, model, order, lane.priority, lane.front().seq(), ++numbers);
        OfTenant own = byTenant.computeIfAbsent(lane.tenant, first -> new OfTenant());
        if (own.bands.isEmpty()) {
            place(own, lane.tenant);
        }
        Band band = own.byKey.computeIfAbsent(new BandKey(entry.priority, lane.group), Band::new);
        if (band.entries.isEmpty()) {
            own.bands.add(band);
        }
        band.entries.add(entry);
        return entry;
    }

    void remove(Entry entry) {
        OfTenant own = byTenant.get(entry.lane.tenant);
        Band band = own == null ? null : own.byKey.get(new BandKey(entry.priority, entry.lane.group));
        if (own != null && band != null && band.entries.remove(entry) && band.entries.isEmpty()) {
            own.byKey.remove(band.key);
            own.bands.remove(band);
            if (own.bands.isEmpty()) {
                byTenant.remove(entry.lane.tenant);
                tenants.remove(own);
            }
        }
    }

    /** The tenant has been charged for a start. */
    void started(Tenant tenant) {
        OfTenant own = byTenant.get(tenant);
        if (own != null && own.turn != turns.of(tenant)) {
            place(own, tenant);
        }
    }

    private void place(OfTenant own, Tenant tenant) {
        tenants.remove(own);
        own.turn = turns.of(tenant);
        own.placedAt = ++numbers;
        tenants.add(own);
    }
}
