package dev.sluice.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waiting in tests. The limit is for a busy machine; only a failing test reaches it. */
public final class Patience {
    public static final Duration LIMIT = Duration.ofSeconds(60);

    private Patience() {}

    public static void eventually(ThrowingRunnable assertion) {
        polling().untilAsserted(assertion);
    }

    /** Checks that something stays true: the way to show that a thing does not happen. */
    public static void throughout(Duration time, Runnable assertion) {
        long end = System.nanoTime() + time.toNanos();
        polling().until(() -> {
            assertion.run();
            return System.nanoTime() >= end;
        });
    }

    private static ConditionFactory polling() {
        return await().atMost(LIMIT)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .dontCatchUncaughtExceptions()
                .pollInSameThread();
    }
}
