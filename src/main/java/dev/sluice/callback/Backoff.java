package dev.sluice.callback;

import dev.sluice.model.Delivery;
import java.time.Duration;
import java.util.random.RandomGenerator;

/** When a failed callback is tried again, and when it is given up. */
final class Backoff {
    static final long FIRST_MS = 1000;
    static final long LONGEST_MS = Duration.ofHours(1).toMillis();
    static final long GIVE_UP_MS = Duration.ofDays(3).toMillis();

    /** Attempts made even after the time limit, which may have passed while Sluice itself was down. */
    private static final int LEAST_ATTEMPTS = 20;

    private static final int GONE = 410;

    private Backoff() {}

    static Delivery after(
            Delivery delivery, long finishedAt, CallbackClient.Result result, long now, RandomGenerator random) {
        boolean last = now - finishedAt >= GIVE_UP_MS && delivery.attempts() + 1 >= LEAST_ATTEMPTS;
        if (result.error() == null || result.status() == GONE || last) {
            return delivery.attempted(now, result.error(), 0);
        }
        long doubled = FIRST_MS << Math.min(delivery.attempts(), 30);
        long wait = Math.min(Math.max(doubled, result.retryAfterMs()), LONGEST_MS);
        return delivery.attempted(now, result.error(), now + wait + random.nextLong(wait / 4));
    }
}
