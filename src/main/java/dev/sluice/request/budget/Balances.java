package dev.sluice.request.budget;

import dev.sluice.model.Budget;
import dev.sluice.model.Renewal;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.request.Outcome;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The dispatcher's view of the budgets: each as it was last committed, less what requests have reserved that is not on
 * disk yet. It spares the store requests that it would refuse. Lives on the event loop.
 */
public final class Balances {
    private final Scheduler loop;
    private final Quotes quotes;
    private final long replica;
    private final Map<Budget.Key, Budget> committed = new HashMap<>();
    private final Map<Budget.Key, Long> uncommitted = new HashMap<>();
    private List<Runnable> waiters = new ArrayList<>();
    private final Runnable onChange;
    private boolean changing;

    /** {@code onChange} is run whenever a request that had to wait might now go. */
    public Balances(Scheduler loop, Quotes quotes, long replica, Runnable onChange) {
        this.onChange = onChange;
        this.loop = loop;
        this.quotes = quotes;
        this.replica = replica;
    }

    public boolean isEmpty() {
        return committed.isEmpty();
    }

    /** Takes in the budgets that were set and removed. */
    public void follow(Map<Budget.Key, Budget> all) {
        committed.keySet().retainAll(all.keySet());
        all.forEach(committed::putIfAbsent);
        update(all.values());
    }

    /** Takes in later readings. Returns whether any has more left for good than the one before it. */
    public boolean update(Collection<Budget> readings) {
        boolean grown = false;
        for (Budget reading : readings) {
            Budget known = committed.get(reading.key());
            if (known != null && reading.version() > known.version()) {
                committed.put(reading.key(), reading);
                grown |= reading.unspent() > known.unspent();
            }
        }
        if (!readings.isEmpty()) {
            changedSoon();
        }
        return grown;
    }

    /** Emits when a balance has changed, or else at that time. */
    public Uni<Void> nextChange(long latest) {
        return Uni.createFrom().emitter(waiter -> {
            Runnable resume = () -> waiter.complete(null);
            waiters.add(resume);
            waiter.onTermination(loop.at(latest, resume)::cancel);
        });
    }

    public Fit fit(Task task) {
        return fit(task, task.next());
    }

    /** For any request of the task. An estimate of no bytes stands for a start that may send nothing. */
    public Fit fit(Task task, RequestEstimate request) {
        List<Budget> budgets = committed.isEmpty() || request.bytes() == 0
                ? List.of()
                : Budget.over(task.spec().queue(), task.spec().group(), this::current);
        return budgets.isEmpty()
                ? Fit.Free.INSTANCE
                : Fit.of(budgets, quotes.of(request), task.attemptCounts().leastCap());
    }

    /** Reserves for a request that has just been found to fit. */
    public BudgetHold hold(Task task, Fit fit) {
        if (!(fit instanceof Fit.Admitted admitted)) {
            return BudgetHold.NONE;
        }
        count(admitted, 1);
        return new BudgetHold(admitted, task.seq(), replica, quotes.caps, () -> {
            count(admitted, -1);
            changedSoon();
        });
    }

    /** {@link BudgetHold#setbackIn} for a request that an earlier attempt sent with this {@link BudgetHold#cap}. */
    public SentCap.@Nullable Setback setbackIn(Outcome outcome, ComposedRequest request, long cap) {
        Ledger.Entry entry = outcome.settlement().entry();
        Provider provider = cap == 0 ? null : quotes.providers.findNamed(entry.provider());
        if (provider == null) {
            return null;
        }
        var sent = new SentCap(quotes.caps, request.estimate(), request.endpoint(), provider, entry.model(), cap);
        sent.writeInto(request.body());
        return sent.judge(outcome);
    }

    private void count(Fit.Admitted request, int sign) {
        for (Budget budget : request.budgets()) {
            long amount = sign * request.amounts().in(budget.unit());
            uncommitted.compute(budget.key(), (key, sum) -> {
                long next = (sum == null ? 0 : sum) + amount;
                return next == 0 ? null : next;
            });
        }
    }

    /** The same obstacle as it stands now. Null if the budget has grown or gone, or the request's price has changed. */
    public Fit.@Nullable Blocked unlessEased(Fit.Blocked blocked) {
        Budget then = blocked.budget();
        Budget now = current(then.key());
        boolean same = now != null
                && now.limit() == then.limit()
                && now.unspent() <= then.unspent()
                && quotes.of(blocked.quote().estimate()).equals(blocked.quote());
        return now != null && same ? new Fit.Blocked(now, blocked.quote(), false) : null;
    }

    /** As it stands now. While a live call waits for room, none is free. */
    private @Nullable Budget current(Budget.Key key) {
        Budget budget = committed.get(key);
        if (budget == null) {
            return null;
        }
        long now = loop.now();
        long held = budget.wantedUntil() > now ? budget.limit() : uncommitted.getOrDefault(key, 0L);
        return budget.on(Renewal.dayOf(now)).plus(0, held);
    }

    /** Not at once, since a balance changes in the middle of other work. */
    private void changedSoon() {
        if (!changing) {
            changing = true;
            loop.execute(this::changed);
        }
    }

    private void changed() {
        changing = false;
        if (!waiters.isEmpty()) {
            List<Runnable> woken = waiters;
            waiters = new ArrayList<>();
            woken.forEach(Runnable::run);
        }
        onChange.run();
    }
}
