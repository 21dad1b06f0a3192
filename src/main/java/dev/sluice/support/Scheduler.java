package dev.sluice.support;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The event loop's one thread and its clock. Gates, quotas, the dispatcher and the tracker are touched only there, so
 * they need no locks, and a test can own their time.
 */
public interface Scheduler extends Executor {
    /** A time that never comes. */
    long NEVER = Long.MAX_VALUE;

    /** A pending action. */
    interface Timer {
        void cancel();
    }

    /** Epoch milliseconds. Any thread may ask. */
    long now();

    Timer at(long time, Runnable action);

    /** For the jitter of waits. A test that owns the time can own this too. */
    default RandomGenerator random() {
        return ThreadLocalRandom.current();
    }

    /** Computes a value on the event loop. */
    default <T extends @Nullable Object> Uni<T> call(Supplier<T> work) {
        return Uni.createFrom().<T>item(work).runSubscriptionOn(this);
    }
}
