package dev.sluice.quota.inferred;

import dev.sluice.quota.announced.Tariff;

/**
 * A limit of so much in so long, as a provider may enforce it.
 *
 * @param resetsAt any time at which the count returns to zero, or {@link #SLIDING}
 */
record Window(Tariff tariff, double limit, long lengthMs, long resetsAt) {
    /** Each request counts for one length from its own time. */
    static final long SLIDING = Long.MIN_VALUE;

    /** When a request that the provider got at this time stops counting. */
    long expiry(long time) {
        return resetsAt == SLIDING ? time + lengthMs : time + lengthMs - Math.floorMod(time - resetsAt, lengthMs);
    }

    /** The earliest time of a request that still counts at this time. */
    long start(long time) {
        return resetsAt == SLIDING ? time - lengthMs + 1 : expiry(time) - lengthMs;
    }

    Window holding(double amount) {
        return new Window(tariff, amount, lengthMs, resetsAt);
    }

    double perSecond() {
        return 1000 * limit / lengthMs;
    }
}
