package dev.sluice.quota.concurrency;

import dev.sluice.quota.facts.TrackedRequest;

/**
 * Until a model's first answer nothing is known of its limits, so one request goes alone. In case it is slow or hangs,
 * more follow it:
 *
 * <pre>requests 2 to 8 from 400 ms after the first, 80 ms apart; requests 9 to 16 a minute apart; then none</pre>
 */
public final class FirstContact {
    static final int MOST_UNANSWERED = 8;

    private static final long ALONE_MS = 400;
    private static final long STEP_MS = 80;
    private static final long LATE_STEP_MS = 60_000;

    private long since;

    public void taken(TrackedRequest request) {
        if (request.othersInFlight == 0) {
            since = request.sentAt;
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
