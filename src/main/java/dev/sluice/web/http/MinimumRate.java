package dev.sluice.web.http;

import dev.sluice.support.ApiError;

/** The slowest that a body may move while others wait for its memory. A trickle counts as a stall. */
final class MinimumRate {
    private static final int STEP_BYTES = 256 << 10;
    private static final int STEP_SECONDS = 10;

    private long stepBytes;
    private long stepTime;

    MinimumRate(long now) {
        stepTime = now;
    }

    /** Call about once a second, with the total of bytes so far and a time in milliseconds. */
    boolean lags(long bytes, long now) {
        if (bytes - stepBytes >= STEP_BYTES) {
            stepBytes = bytes;
            stepTime = now;
        }
        return now - stepTime >= STEP_SECONDS * 1000L;
    }

    static ApiError tooSlow() {
        return new ApiError(
                408,
                "Less than " + (STEP_BYTES >> 10) + " KB of the body came in " + STEP_SECONDS
                        + " seconds, while other callers waited for their turn.");
    }
}
