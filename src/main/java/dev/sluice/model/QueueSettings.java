package dev.sluice.model;

/** A queue's gate and budget. Each limit is {@link #UNLIMITED} where there is none. */
public record QueueSettings(
        String name,
        long concurrency,
        long intervalCap,
        long interval,
        boolean carryoverIntervalCount,
        boolean strict,
        boolean paused,
        long tokenBudget) {
    public static final long UNLIMITED = -1;
    public static final String DEFAULT = "default";
    public static final String BULK = "bulk";

    public static QueueSettings open(String name) {
        return new QueueSettings(name, UNLIMITED, UNLIMITED, UNLIMITED, false, false, false, UNLIMITED);
    }

    public boolean limitsRate() {
        return intervalCap != UNLIMITED && interval > 0;
    }
}
