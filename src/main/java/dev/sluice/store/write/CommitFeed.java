package dev.sluice.store.write;

import dev.sluice.model.Budget;
import dev.sluice.model.Tenants;
import dev.sluice.store.db.Head;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.EventTable;
import dev.sluice.support.Listeners;
import dev.sluice.support.Scheduler;
import java.util.List;

/** Hands every commit to the listeners once and in order, reading back those that other replicas made. */
public final class CommitFeed {
    private static final long FAR_BEHIND = 10L * EventTable.SPAN;

    private final Scheduler loop;
    public final Listeners<Commit> listeners = new Listeners<>();
    public final Listeners<List<Budget>> balanceListeners = new Listeners<>();
    private volatile Controls controls;
    private volatile long lastEvent;

    public CommitFeed(Sql sql, Scheduler loop) {
        Head head = Head.read(sql);
        this.loop = loop;
        this.controls = Controls.read(sql, head.revision(), Tenants.NONE);
        this.lastEvent = head.lastEvent();
    }

    public Controls controls() {
        return controls;
    }

    boolean farBehind(Head head) {
        return head.lastEvent() - lastEvent > FAR_BEHIND;
    }

    void catchUp(Sql sql, Head head) {
        if (head.revision() != controls.revision()) {
            publish(new Commit(List.of(), Controls.read(sql, head.revision(), controls.tenants()), false), lastEvent);
        }
        while (lastEvent < head.lastEvent()) {
            long through = Math.min(head.lastEvent(), lastEvent + EventTable.SPAN);
            publish(new Commit(EventTable.changes(sql, lastEvent, through), controls, false), through);
        }
    }

    boolean isNews(Commit commit) {
        return !commit.changes().isEmpty() || commit.controls().revision() != controls.revision();
    }

    private void publish(Commit commit, long through) {
        publish(commit, through, () -> {});
    }

    /** Updates the controls, then answers the callers, then tells the listeners, so that nobody sees stale controls. */
    void publish(Commit commit, long through, Runnable answerCallers) {
        boolean news = isNews(commit);
        controls = commit.controls();
        lastEvent = through;
        answerCallers.run();
        if (news) {
            deliver(commit);
        }
    }

    /** Comes before the callers are answered, who from then on leave it to the store to count their reservations. */
    void publishBalances(List<Budget> balances) {
        if (!balances.isEmpty()) {
            loop.execute(() -> balanceListeners.tell(balances));
        }
    }

    /** Wakes listeners that stood still while the store was away. */
    void repeatControls() {
        deliver(new Commit(List.of(), controls, false));
    }

    private void deliver(Commit commit) {
        loop.execute(() -> listeners.tell(commit));
    }
}
