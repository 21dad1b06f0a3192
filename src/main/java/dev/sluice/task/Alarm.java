package dev.sluice.task;

import org.jspecify.annotations.Nullable;

/** One action, run at the earliest time that was asked for since it last ran. */
public final class Alarm {
    private final Scheduler scheduler;
    private final Runnable action;
    private Scheduler.@Nullable Timer timer;
    private long time = Waiting.INDEFINITELY;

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
                time = Waiting.INDEFINITELY;
                action.run();
            });
        }
    }

    public void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
        time = Waiting.INDEFINITELY;
    }
}
