package dev.sluice.quota.concurrency;

import dev.sluice.quota.facts.Send;

/**
 * Until a model's first answer nothing is known of its limits, so one request goes alone. In case it is slow or hangs,
 * a few more follow it, and then one a minute.
 */
public final class FirstContact {
    static final int MOST_UNANSWERED = 8;

    private static final long ALONE_MS = 400;
    private static final long STEP_MS = 80;
    private static final long LATE_STEP_MS = 60_000;

    private long since;

    public void taken(Send send) {
        if (send.others == 0) {
            since = send.at;
        }
    }

    /** When one more may join this many in flight. */
    public long readyAt(int inFlight) {
        if (inFlight == 0) {
            return 0;
        } else if (inFlight < MOST_UNANSWERED) {
            return since + ALONE_MS + STEP_MS * (inFlight - 1);
        }
        return inFlight < 2 * MOST_UNANSWERED
                ? since + LATE_STEP_MS * (inFlight - MOST_UNANSWERED + 1)
                : Long.MAX_VALUE;
    }
}
