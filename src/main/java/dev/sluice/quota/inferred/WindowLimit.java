package dev.sluice.quota.inferred;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;

/**
 * Keeps the count that the provider keeps for a {@link Window}, so that a request waits here and is not refused there.
 *
 * <pre>
 * pace      4 × the window's rate while it has room; evenly while there are live calls, which must not find it spent
 * trial     after 100 requests and 5 s, a full window is given 1, 2, 4, … more requests until one is refused
 * outgrown  if a trial gets beyond a quarter of the limit, and 3 requests
 * </pre>
 */
final class WindowLimit {
    private static final double BRISK = 4;

    /** A little faster than the rate, or lost time would leave part of each window unused. */
    private static final double EVEN = 1.02;

    private static final long LIVE_MEMORY_MS = 600_000;
    private static final int REQUESTS_BEFORE_FIRST_TRIAL = 10;
    private static final int REQUESTS_BETWEEN_TRIALS = 100;
    private static final long BETWEEN_TRIALS_MS = 5_000;

    /** A hint that is rounded up to a second can waste that second, so trials that get one are rarer. */
    private static final long BETWEEN_HINTED_TRIALS_MS = 30_000;

    private static final long REQUESTS_A_SURPRISE = 50;
    private static final int SURPRISES_IN_A_ROW = 8;
    private static final int REQUESTS_OF_PROOF = 500;

    private final Obstacle.Cause cause;
    private final RequestLog log;
    private final TokenHabits habits;
    private final double share;
    private final long jitterMs;
    private final long foundAtOrdinal;
    private final Spacing spacing = new Spacing();

    private Window window;

    /** The oldest request that still counts, and what it and all later ones cost. */
    private long oldest;

    private double used;
    private double extra;
    private double lastCost = 1;
    private long trialFromOrdinal;
    private long nextStepAt;

    /** The backlog keeps to its share once a trial has been refused. A first fit may be low, and would stay so. */
    private boolean shared;

    /** Each refusal that was no trial is a debt of so many requests without one. */
    private long surprisesPaidAt;

    WindowLimit(String owner, Window window, RequestLog log, TokenHabits habits, double share, long jitterMs) {
        this.window = window;
        this.log = log;
        this.habits = habits;
        this.share = share;
        this.jitterMs = jitterMs;
        boolean tokens = window.tariff().countsTokens();
        cause = new Obstacle.Cause(
                Waiting.Reason.RATE_LIMIT,
                owner + (tokens ? ": tokens" : ": requests") + " per " + window.lengthMs() / 1000 + " s",
                tokens ? window.tariff().count(habits) : null);
        foundAtOrdinal = log.newest();
        trialFromOrdinal = foundAtOrdinal + REQUESTS_BEFORE_FIRST_TRIAL;
        oldest = log.oldest();
        for (long n = oldest; n <= log.newest(); n++) {
            log.get(n).inWindow = 0;
            recount(log.get(n));
        }
    }

    void check(TokenDemand demand, boolean live, long now, Obstacle obstacle) {
        expire(now);
        double cost = Math.min(window.limit(), window.tariff().price(demand, habits));
        long roomAt = roomAt(cost);
        if (!live) {
            obstacle.add(cause, spacing.readyAt());
        }
        if (roomAt > now && !live && !shared && log.newest() >= trialFromOrdinal) {
            // By halfway to the window's next room a bucket or a few slots would take more, and show that it is none.
            long stepAt = extra > 0 ? nextStepAt : Math.max(nextStepAt, (log.get(log.newest()).sentAt + roomAt) / 2);
            if (now >= stepAt && obstacle.requested() && !obstacle.found()) {
                extra = Math.max(2 * extra, used + cost - window.limit());
                lastCost = cost;
                nextStepAt = now + 4 * jitterMs;
            }
            roomAt = Math.min(roomAt(cost), stepAt);
        }
        obstacle.add(cause, roomAt);
    }

    private void expire(long now) {
        // Whatever the log has dropped is long over.
        if (oldest < log.oldest()) {
            oldest = log.oldest();
            used = 0;
            for (long n = oldest; n <= log.newest(); n++) {
                used += log.get(n).inWindow;
            }
        }
        while (oldest <= log.newest() && expiry(log.get(oldest)) <= now) {
            used -= log.get(oldest++).inWindow;
        }
    }

    /** Requests that went right at a reset might count on either side of it, and would tell a later fit nothing. */
    private long expiry(TrackedRequest request) {
        return window.expiry(request.sentAt + jitterMs / 2) + (window.resetsAt() == Window.SLIDING ? 0 : jitterMs);
    }

    private long roomAt(double cost) {
        double excess = used + cost - window.limit() - extra;
        long at = 0;
        for (long n = oldest; excess > 0 && n <= log.newest(); n++) {
            excess -= log.get(n).inWindow;
            at = expiry(log.get(n));
        }
        return at;
    }

    boolean outgrown() {
        return extra > Math.max(3 * lastCost, window.limit() / 4);
    }

    /** Whether a request that has its permit could be this much larger. */
    boolean hasRoom(TrackedRequest request, TokenDemand demand) {
        return used - request.inWindow + window.tariff().price(demand, habits) <= window.limit() + extra;
    }

    void taken(TrackedRequest request, long lastLiveAt) {
        recount(request);
        request.beyondWindow = extra > 0 && used > window.limit();
        if (!request.live) {
            double pace = shared ? share : request.sentAt - lastLiveAt < LIVE_MEMORY_MS ? EVEN : BRISK;
            double part = Math.min(1, request.inWindow / window.limit());
            spacing.spend(part * window.lengthMs() / pace, Spacing.LATENESS_MS, request.sentAt);
        }
    }

    /** To be told whenever a request's cost has changed. */
    void recount(TrackedRequest request) {
        if (request.ordinal >= oldest) {
            double cost = request.admitted() ? window.tariff().cost(request, habits) : 0;
            used += cost - request.inWindow;
            request.inWindow = cost;
        }
    }

    Window window() {
        return window;
    }

    /** Goes on after a refusal that the window still accounts for, with its limit as measured again. */
    void refused(TrackedRequest request, Window measured, long now) {
        window = measured;
        extra = 0;
        if (request.beyondWindow) {
            shared = share < 1;
            trialFromOrdinal = log.newest() + REQUESTS_BETWEEN_TRIALS;
            nextStepAt = now + (request.retryAfterMs > 0 ? BETWEEN_HINTED_TRIALS_MS : BETWEEN_TRIALS_MS);
        } else {
            surprisesPaidAt = Math.max(surprisesPaidAt, log.newest()) + REQUESTS_A_SURPRISE;
        }
    }

    /** A window may fit within the jitter, and yet fail to foretell refusals. */
    boolean unreliable() {
        return surprisesPaidAt - log.newest() > SURPRISES_IN_A_ROW * REQUESTS_A_SURPRISE;
    }

    /** Whether it has held for too long to have been a chance fit. */
    boolean proven() {
        return log.newest() - foundAtOrdinal >= REQUESTS_OF_PROOF;
    }
}
