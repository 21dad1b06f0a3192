package dev.sluice.quota.facts;

/**
 * One limit as it stands, counted in requests of the size that the backlog has.
 *
 * @param left how many may go without waiting
 * @param perWindow how many come back in each {@code windowMs}
 * @param resetsAt when they next come back all at once, or {@link #EVENLY}
 */
public record Allowance(double left, double perWindow, long windowMs, long resetsAt) {
    public static final long EVENLY = 0;

    /** How long it takes until the last of this many requests may go. */
    public double secondsFor(double requests, long now) {
        double lacking = requests - left;
        if (lacking <= 0) {
            return 0;
        }
        return resetsAt == EVENLY
                ? lacking / perSecond()
                : (Math.max(0, resetsAt - now) + (Math.ceil(lacking / perWindow) - 1) * windowMs) / 1000;
    }

    /** How many may have gone within this time. */
    public double within(double seconds, long now) {
        if (resetsAt == EVENLY) {
            return left + seconds * perSecond();
        }
        double sinceResetMs = 1000 * seconds - Math.max(0, resetsAt - now);
        return sinceResetMs < 0 ? left : left + perWindow * (1 + Math.floor(sinceResetMs / windowMs));
    }

    /** Counted in tasks, where so many share a request. */
    public Allowance times(double tasks) {
        return new Allowance(left * tasks, perWindow * tasks, windowMs, resetsAt);
    }

    public double perSecond() {
        return 1000 * perWindow / windowMs;
    }
}
