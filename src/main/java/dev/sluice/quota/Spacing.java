package dev.sluice.quota;

/** Spreads sends evenly: each one pushes back the time at which the next may go. */
final class Spacing {
    /** Time lost to a late timer is made up for, up to this much. */
    static final int LATENESS_MS = 30;

    private double nextAt;

    long readyAt() {
        return (long) Math.ceil(nextAt);
    }

    /** @param burstMs how much unused time may be saved up */
    void spend(double intervalMs, double burstMs, long now) {
        nextAt = Math.max(nextAt, now - burstMs) + intervalMs;
    }

    /** Forgets any time saved up, and any debt beyond {@code at}. */
    void restartAt(long at) {
        nextAt = (double) at;
    }
}
