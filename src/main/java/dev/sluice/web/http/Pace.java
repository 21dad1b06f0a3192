package dev.sluice.web.http;

import dev.sluice.support.ApiError;

/** The least pace of a body that others wait for. A trickle must not keep its turn any more than silence does. */
final class Pace {
    private static final int STEP_BYTES = 256 << 10;
    private static final int STEP_SECONDS = 10;

    private long stepBytes;
    private long stepTime;

    Pace(long now) {
        stepTime = now;
    }

    /** Ask about once a second, with all the bytes so far and the milliseconds of any one clock. */
    boolean lags(long bytes, long now) {
        if (bytes - stepBytes >= STEP_BYTES) {
            stepBytes = bytes;
            stepTime = now;
        }
        return now - stepTime >= STEP_SECONDS * 1000L;
    }

    static ApiError refusal() {
        return new ApiError(
                408,
                "Less than " + (STEP_BYTES >> 10) + " KB of the body came in " + STEP_SECONDS
                        + " seconds, while other callers waited for their turn.");
    }
}
