package dev.sluice.task;

import java.util.concurrent.Executor;

/**
 * The engine's one thread and its clock. Gates, quotas, the dispatcher and the tracker are touched only there, so
 * they need no locks, and a test can own their time.
 */
public interface Scheduler extends Executor {
    /** A pending action. */
    interface Timer {
        void cancel();
    }

    /** Epoch milliseconds. Any thread may ask. */
    long now();

    Timer at(long time, Runnable action);
}
