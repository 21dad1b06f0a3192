package dev.sluice.testing;

import dev.sluice.support.Scheduler;
import io.micrometer.core.instrument.Timer;
import java.util.Comparator;
import java.util.PriorityQueue;

/** A clock that moves only when the test says so, running what falls due on the way. */
public final class ManualScheduler implements Scheduler {
    private record Action(long time, long order, Runnable run) {}

    private final PriorityQueue<Action> pending =
            new PriorityQueue<>(Comparator.comparingLong(Action::time).thenComparingLong(Action::order));
    private long now;
    private long scheduled;

    public ManualScheduler(long start) {
        now = start;
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public void execute(Runnable action) {
        at(now, action);
    }

    @Override
    public Timer at(long time, Runnable run) {
        var action = new Action(Math.max(now, time), scheduled++, run);
        pending.add(action);
        return () -> pending.remove(action);
    }

    /** When the next action falls due, or never. */
    public long nextDue() {
        return pending.isEmpty() ? Long.MAX_VALUE : pending.peek().time();
    }

    /** Moves to the next action, and takes it for the caller to run. */
    public Runnable takeNext() {
        Action next = pending.remove();
        now = next.time();
        return next.run();
    }

    public void advance(long millis) {
        long end = now + millis;
        while (!pending.isEmpty() && pending.peek().time() <= end) {
            takeNext().run();
        }
        now = end;
    }
}
