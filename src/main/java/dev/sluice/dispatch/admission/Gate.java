package dev.sluice.dispatch.admission;

import dev.sluice.model.QueueSettings;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A queue's throttle: an emitter of permits, which gives one out while the queue is not paused, fewer than
 * {@code concurrency} are held, and the interval has room. Lives on the event loop.
 */
public final class Gate {
    /** A start that leaves later than this after its permit is counted when it leaves. */
    private static final long LATE_MS = 20;

    private final Scheduler loop;
    private final Alarm alarm;
    private final Deque<UniEmitter<? super Permit>> waiters = new ArrayDeque<>();
    /** The starts within the last interval, oldest first. Both windows are always kept, so a change forgets nothing. */
    private final Deque<Permit> recent = new ArrayDeque<>();

    private QueueSettings settings;
    private long running;
    private @Nullable Window window;

    /** A fixed window. The first start opens it, and it is not aligned to the clock. */
    private static final class Window {
        long start;
        long count;

        Window(long start, long count) {
            this.start = start;
            this.count = count;
        }
    }

    public Gate(QueueSettings settings, Scheduler loop) {
        this.settings = settings;
        this.loop = loop;
        this.alarm = new Alarm(loop, this::emit);
    }

    /** Emits a permit as soon as the gate is open, first come first served. Cancelling while it waits costs nothing. */
    public Uni<Permit> acquire() {
        return Uni.createFrom().emitter(waiter -> {
            advance();
            waiters.add(waiter);
            waiter.onTermination(() -> waiters.remove(waiter));
            emit();
        });
    }

    public boolean isOpen() {
        return !settings.paused() && !allHeld() && intervalOpensAt() <= loop.now();
    }

    public @Nullable Waiting whyClosed() {
        String queue = "queue " + settings.name();
        if (settings.paused()) {
            return new Waiting(Reason.PAUSED, Waiting.INDEFINITELY, queue + " is paused");
        }
        if (allHeld()) {
            return new Waiting(
                    Reason.CONCURRENCY, Waiting.INDEFINITELY, queue + ": " + settings.concurrency() + " at a time");
        }
        long opensAt = intervalOpensAt();
        return opensAt <= loop.now()
                ? null
                : new Waiting(
                        Reason.INTERVAL,
                        opensAt,
                        queue + ": " + settings.intervalCap() + " per " + settings.interval() + " ms");
    }

    /** Applies at once, to the starts that are already counted too. */
    public void configure(QueueSettings changed) {
        advance();
        settings = changed;
        emit();
    }

    /** Counts a task that another replica runs. Returns the action that ends it. */
    public Runnable adopt() {
        running++;
        return new Permit()::release;
    }

    /** Counts the starts that an earlier dispatcher stored, oldest first. */
    public void recall(List<RateRecord> starts) {
        for (RateRecord start : starts) {
            long opened = start.at() - start.amount();
            if (window == null || opened >= window.start + settings.interval() / 2) {
                window = new Window(opened, 0);
            }
            window.count++;
            var permit = new Permit();
            permit.at = start.at();
            recent.add(permit);
        }
    }

    public static String limiterOf(String queue) {
        return "queue:" + queue;
    }

    public void close() {
        alarm.cancel();
        waiters.clear();
    }

    private void emit() {
        while (!waiters.isEmpty() && isOpen()) {
            var permit = new Permit();
            permit.count();
            running++;
            waiters.remove().complete(permit);
        }
        // If the interval has opened since the loop looked, this rings at once.
        if (!waiters.isEmpty() && !settings.paused() && !allHeld()) {
            alarm.ringBy(intervalOpensAt());
        }
    }

    private boolean allHeld() {
        return settings.concurrency() != QueueSettings.UNLIMITED && running >= settings.concurrency();
    }

    private long intervalOpensAt() {
        if (!settings.limitsRate()) {
            return 0;
        }
        advance();
        if (settings.strict()) {
            return recent.size() < settings.intervalCap() ? 0 : recent.getFirst().at + settings.interval();
        }
        return window == null || window.count < settings.intervalCap() ? 0 : window.start + settings.interval();
    }

    /** Brings both windows up to now. It runs before {@code running} changes, so carry-over sees the boundary's count. */
    private void advance() {
        if (!settings.limitsRate()) {
            return;
        }
        long now = loop.now();
        long interval = settings.interval();
        while (!recent.isEmpty()
                && (now - recent.getFirst().at >= interval || recent.size() > settings.intervalCap())) {
            recent.removeFirst();
        }
        if (window != null && now - window.start >= interval) {
            // While there is work, windows follow back to back. After an idle spell the next start opens one.
            window = running == 0 && waiters.isEmpty()
                    ? null
                    : new Window(now - (now - window.start) % interval, carried());
        }
    }

    private long carried() {
        return settings.carryoverIntervalCount() ? running : 0;
    }

    /** Leave to run one task. It ends with one call of {@link #release}. */
    public final class Permit {
        private long at;
        private boolean started;
        private @Nullable Window countedIn;

        private void count() {
            at = loop.now();
            if (settings.limitsRate()) {
                if (window == null) {
                    window = new Window(at, carried());
                }
                window.count++;
                countedIn = window;
                recent.add(this);
            }
        }

        /** The start and, as its amount, how far into its fixed window it fell. */
        @Nullable
        RateRecord rateRecord() {
            return countedIn == null
                    ? null
                    : new RateRecord(limiterOf(settings.name()), at, at - countedIn.start, settings.interval());
        }

        /** The task is really starting now. A slow commit or connection must not let later starts crowd it. */
        void used() {
            started = true;
            long now = loop.now();
            if (countedIn == null || now - at < LATE_MS) {
                return;
            }
            advance();
            if (window != null && window.equals(countedIn)) {
                window.start = window.start == at ? now : window.start;
            } else if (window != null && !settings.carryoverIntervalCount()) {
                window.count++;
                countedIn = window;
            }
            at = now;
            recent.removeLastOccurrence(this);
            recent.add(this);
        }

        /** A start stays counted. A permit that no task started with takes no place in the interval. */
        public void release() {
            if (!started && countedIn != null) {
                countedIn.count--;
                recent.removeLastOccurrence(this);
                if (countedIn.count == 0 && countedIn.equals(window)) {
                    window = null;
                }
            }
            advance();
            running--;
            emit();
        }
    }
}
