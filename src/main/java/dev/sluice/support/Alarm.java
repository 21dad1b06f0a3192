package dev.sluice.support;

import org.jspecify.annotations.Nullable;

/** One action, run at the earliest time that was asked for since it last ran. */
public final class Alarm {
    private final Scheduler scheduler;
    private final Runnable action;
    private Scheduler.@Nullable Timer timer;
    private long time = Scheduler.NEVER;

    public Alarm(Scheduler scheduler, Runnable action) {
        this.scheduler = scheduler;
        this.action = action;
    }

    public void ringBy(long latest) {
        if (latest < time) {
            cancel();
            time = latest;
            timer = scheduler.at(latest, () -> {
                timer = null;
                time = Scheduler.NEVER;
                action.run();
            });
        }
    }

    public void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
        time = Scheduler.NEVER;
    }
}
