package dev.sluice.dispatch;

import dev.sluice.dispatch.lanes.Lane;
import dev.sluice.dispatch.lanes.Lanes;
import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.request.budget.Balances;
import dev.sluice.request.budget.Fit;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Waits;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that wait for a budget. Those that only a larger budget, a new period or a price can start are left to the
 * store, so that others pass them; one of each kind is remembered, to say why they wait and to see when that ends.
 */
final class BudgetWaits {
    /** Of each model in each queue. Later lanes wait for their turn in any case. */
    private static final int LANES_EXPLAINED = 100;

    private final Balances balances;
    private final Lanes lanes;
    private final Scheduler loop;
    private final Alarm alarm;
    private final Runnable wake;
    private final Map<Waits.Key, Fit.Blocked> setAside = new HashMap<>();

    BudgetWaits(Balances balances, Lanes lanes, Scheduler loop, Runnable wake) {
        this.balances = balances;
        this.lanes = lanes;
        this.loop = loop;
        this.wake = wake;
        this.alarm = new Alarm(loop, this::reconsider);
    }

    /** Whether the task must be set aside, which the caller then does. */
    boolean setsAside(Task task) {
        if (balances.fit(task) instanceof Fit.Blocked blocked && blocked.hopeless()) {
            setAside.put(keyOf(task, blocked), blocked);
            alarm.ringBy(blocked.budget().renewsAt());
            return true;
        }
        return false;
    }

    /** The budget whose requests in flight hold the task back, if there is one. */
    @Nullable
    BudgetScope crowding(Task task) {
        if (!(balances.fit(task) instanceof Fit.Blocked blocked) || blocked.hopeless()) {
            return null;
        }
        Budget budget = blocked.budget();
        // No commit tells of a new period, or of a live call that has stopped waiting.
        alarm.ringBy(budget.wantedUntil() > loop.now() ? budget.wantedUntil() : budget.renewsAt());
        return budget.scope();
    }

    Fit fit(Task task) {
        return balances.fit(task);
    }

    /** Brings back the tasks whose budget or price has changed since they were set aside. */
    void reconsider() {
        Set<String> eased = new HashSet<>();
        for (Map.Entry<Waits.Key, Fit.Blocked> entry : setAside.entrySet()) {
            Fit.Blocked still = balances.unlessEased(entry.getValue());
            if (still == null) {
                eased.add(entry.getKey().queue());
            } else {
                entry.setValue(still);
                alarm.ringBy(still.budget().renewsAt());
            }
        }
        setAside.keySet().removeIf(key -> eased.contains(key.queue()));
        eased.forEach(lanes::reload);
        wake.run();
    }

    /** Adds the reasons of the tasks that were set aside, and of those at the head of the first lanes. */
    void explain(Map<Waits.Key, Waiting> reasons) {
        if (balances.isEmpty()) {
            return;
        }
        setAside.forEach((key, blocked) -> reasons.put(key, blocked.waiting()));
        lanes.byModel().stream()
                .flatMap(model -> model.byQueue.values().stream())
                .flatMap(order -> order.stream().limit(LANES_EXPLAINED))
                .map(Lane::head)
                .forEach(head -> {
                    if (head != null && balances.fit(head) instanceof Fit.Blocked blocked) {
                        reasons.putIfAbsent(keyOf(head, blocked), blocked.waiting());
                    }
                });
    }

    void close() {
        setAside.clear();
        alarm.cancel();
    }

    private static Waits.Key keyOf(Task task, Fit.Blocked blocked) {
        return new Waits.Key(
                task.spec().queue(), task.next().model(), blocked.budget().scope());
    }
}
