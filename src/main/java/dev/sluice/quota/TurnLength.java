package dev.sluice.quota;

import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/**
 * How many starts in a row a tenant gets: those of about 10 ms, so just one below 200 a second. A commit that holds one
 * task of each of many tenants writes a dozen pages for each, which doubles the cost of a task.
 */
final class TurnLength {
    private static final long SECOND_MS = 1000;
    private static final int TURNS_A_SECOND = 100;

    private final LongSupplier clock;
    private final IntSupplier atHand;
    private long second;
    private int startsThisSecond;
    private int startsLastSecond;

    /** {@code atHand} is how many tasks a tenant can be sure to have in memory. A longer turn would wait for the store. */
    TurnLength(LongSupplier clock, IntSupplier atHand) {
        this.clock = clock;
        this.atHand = atHand;
    }

    /** Counts a start, and tells how many make a turn. */
    int afterStart() {
        long now = clock.getAsLong() / SECOND_MS;
        if (now != second) {
            startsLastSecond = now == second + 1 ? startsThisSecond : 0;
            startsThisSecond = 0;
            second = now;
        }
        startsThisSecond++;
        return Math.min(atHand.getAsInt(), startsLastSecond / TURNS_A_SECOND);
    }
}
