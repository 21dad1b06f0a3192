package dev.sluice.quota.facts;

/**
 * Spreads requests evenly: each one pushes back the time at which the next may go.
 *
 * <pre>nextAt = max(nextAt, now − burst) + interval</pre>
 */
public final class Spacing {
    /** Time lost to a late timer is made up for, up to this much. */
    public static final int LATENESS_MS = 30;

    private double nextAt;

    public long readyAt() {
        return (long) Math.ceil(nextAt);
    }

    /** {@code burstMs} is how much unused time may be saved up. */
    public void spend(double intervalMs, double burstMs, long now) {
        nextAt = Math.max(nextAt, now - burstMs) + intervalMs;
    }

    /** Forgets any time saved up, and any debt beyond {@code at}. */
    public void restartAt(long at) {
        nextAt = (double) at;
    }
}
