package dev.sluice.dispatch.lanes;

import dev.sluice.model.Tenant;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.tasks.Backlog.LaneKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of one queue's lanes are in memory, and walks the store for the others. When there is no room, the
 * tenant and model with the most lanes give one up, so that no other tenant, model or higher priority waits behind them.
 */
public final class LaneSearch {
    public static final int MOST_LANES = 20_000;

    private static final int LANES_A_PAGE = 1000;

    private record Holder(Tenant tenant, ModelLanes.Key model) {
        static Holder of(LaneKey lane) {
            return new Holder(Tenant.of(lane.group()), ModelLanes.Key.of(lane));
        }
    }

    /** One holder's part of the queue's lanes. */
    private static final class Share {
        final Holder holder;
        int lanes;

        /** The pass that has to end before all of its lanes are known. */
        long missedUntil;

        Share(Holder holder) {
            this.holder = holder;
        }
    }

    private final Store store;
    private final String queue;
    private final Lanes window;
    private final Map<Holder, Share> shares = new HashMap<>();
    private @Nullable Share largest;
    private int lanes;

    private long passesEnded;
    private long missedUntil = 1;

    /** Up to this pass nothing is known of what was missed, so the walk does not stop for lack of room. */
    private long blindUntil = 1;

    private @Nullable String nextGroup;
    private boolean reading;
    private int pagesRead;

    LaneSearch(Store store, String queue, Lanes window) {
        this.store = store;
        this.queue = queue;
        this.window = window;
    }

    /** Whether every lane with a ready task is in memory. */
    boolean complete() {
        return missedUntil <= passesEnded;
    }

    /** Until the first lanes are in, it is not known which should go first. */
    boolean inOrder() {
        return passesEnded > 0 || pagesRead >= MOST_LANES / LANES_A_PAGE;
    }

    /** Counts a new lane in, if there is room or room can be made. */
    boolean admits(LaneKey key, long priority) {
        var holder = Holder.of(key);
        Share share = shares.get(holder);
        if (lanes >= MOST_LANES && !makeRoom(share, priority)) {
            missed(share);
            return false;
        }
        share = shares.computeIfAbsent(holder, Share::new);
        share.lanes++;
        lanes++;
        largest = largest == null || share.lanes > largest.lanes ? share : largest;
        return true;
    }

    private boolean makeRoom(@Nullable Share own, long priority) {
        int held = own == null ? 0 : own.lanes;
        Share giver = largest != null && (held == 0 || largest.lanes > held + 1) ? largest : own;
        Lane last = giver == null ? null : window.lastLane(queue, giver.holder.model, giver.holder.tenant);
        if (giver == null || last == null || (giver.lanes <= held + 1 && last.priority >= priority)) {
            return false;
        }
        missed(giver);
        window.evict(last);
        return true;
    }

    private void missed(@Nullable Share share) {
        missedUntil = passesEnded + (reading || nextGroup != null ? 2 : 1);
        if (share != null) {
            share.missedUntil = missedUntil;
        }
    }

    void dropped(LaneKey key) {
        Share share = Objects.requireNonNull(shares.get(Holder.of(key)));
        lanes--;
        if (--share.lanes == 0 && share.missedUntil <= passesEnded) {
            shares.remove(share.holder);
        }
    }

    /** Walks the whole queue again, for tasks that were set aside. */
    void restart() {
        missed(null);
        blindUntil = missedUntil;
        proceed(null);
    }

    /** Reads the next page if there is room for it, or if that lane's holder is short of its part. */
    void proceed(@Nullable LaneKey emptied) {
        Share share = emptied == null || complete() ? null : shares.get(Holder.of(emptied));
        proceedIf(share != null && starved(share));
    }

    private void proceedIf(boolean starving) {
        if (complete() || reading || !(starving || passesEnded < blindUntil || lanes <= MOST_LANES - LANES_A_PAGE)) {
            return;
        }
        String from = Objects.requireNonNullElse(nextGroup, "");
        reading = true;
        store.writeUntilCommitted(tx -> Backlog.lanesFrom(tx.sql(), queue, from, LANES_A_PAGE))
                .subscribe()
                .with(this::take);
    }

    private void take(Backlog.LanePage page) {
        largest = shares.values().stream()
                .max(Comparator.comparingInt(share -> share.lanes))
                .orElse(null);
        window.found(page.lanes());
        pagesRead++;
        reading = false;
        nextGroup = page.nextGroup();
        if (nextGroup == null) {
            passesEnded++;
            shares.values().removeIf(share -> share.lanes == 0 && share.missedUntil <= passesEnded);
        }
        proceedIf(shares.values().stream().anyMatch(this::starved));
    }

    private boolean starved(Share share) {
        return share.missedUntil > passesEnded && largest != null && 2 * share.lanes + 1 < largest.lanes;
    }
}
