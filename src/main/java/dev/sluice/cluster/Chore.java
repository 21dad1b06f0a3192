package dev.sluice.cluster;

import dev.sluice.store.Store;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.function.Consumer;

/**
 * Housekeeping that only the dispatcher does, a commit at a time so that other work goes on in between. A chore runs
 * when the duty begins, and then sleeps until the time that it asked for or until it is woken. One step is under way at
 * most, and one that fails is logged and tried again. Lives on the event loop.
 */
public abstract class Chore implements Leadership.Duty {
    /** A step's answer when there is more to do at once. */
    protected static final long AT_ONCE = 0;

    /** A step's answer when only {@link #wakeBy} brings more to do. */
    protected static final long WHEN_WOKEN = Scheduler.NEVER;

    protected static final long AFTER_FAULT_MS = 5000;

    protected final Store store;
    protected final Scheduler loop;
    private final Consumer<Throwable> logFault;
    private final Alarm alarm;
    private Runnable stopListening = () -> {};
    private long epoch;
    private boolean working;
    private boolean wokenMeanwhile;

    /** {@code work} begins a sentence in the log: "Filing usage". */
    protected Chore(String work, Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
        this.logFault = StoreFaults.logUnlessOutage(work);
        this.alarm = new Alarm(loop, this::wake);
    }

    /** Does one chunk of the work, and emits the time of the next step. */
    protected abstract Uni<Long> step();

    /** Hears of every commit while on duty. */
    protected void onCommit(Commit commit) {}

    public final boolean atWork() {
        return working;
    }

    /** The epoch in which this replica dispatches, or 0. */
    protected final long epoch() {
        return epoch;
    }

    @Override
    public final void begin(long newEpoch) {
        epoch = newEpoch;
        stopListening = store.listen(this::onCommit);
        wake();
    }

    @Override
    public final void end() {
        epoch = 0;
        stopListening.run();
        alarm.cancel();
    }

    /** Has a step begin by this time or, if the chore is at work then, once it would otherwise sleep. */
    protected final void wakeBy(long time) {
        if (epoch != 0) {
            alarm.ringBy(time);
        }
    }

    private void wake() {
        wokenMeanwhile = working;
        if (!working) {
            takeStep();
        }
    }

    private void takeStep() {
        working = true;
        Uni.createFrom()
                .deferred(this::step)
                .onFailure()
                .recoverWithItem(fault -> {
                    logFault.accept(fault);
                    return loop.now() + AFTER_FAULT_MS;
                })
                .emitOn(loop)
                .subscribe()
                .with(this::goOn);
    }

    private void goOn(long next) {
        working = false;
        if (epoch == 0) {
            return;
        }
        if (next <= loop.now()) {
            takeStep();
        } else if (wokenMeanwhile) {
            wake();
        } else {
            alarm.ringBy(next);
        }
    }
}
