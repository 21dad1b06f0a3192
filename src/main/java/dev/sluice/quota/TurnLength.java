package dev.sluice.quota;

import java.util.function.LongSupplier;

/**
 * How many starts in a row a tenant gets: those of about 10 ms, so just one below 200 a second. A commit that holds one
 * task of each of many tenants writes a dozen pages for each, which doubles the cost of a task.
 */
public final class TurnLength {
    private static final long SECOND_MS = 1000;
    private static final int TURNS_A_SECOND = 100;

    private final LongSupplier clock;
    private long second;
    private int startsThisSecond;
    private int startsLastSecond;
    private int mostAtHand;

    public TurnLength(LongSupplier clock) {
        this.clock = clock;
    }

    /** {@code atHand} is how many tasks a tenant can be sure to have in memory. A longer turn would wait for the store. */
    public void started(int atHand) {
        advance();
        startsThisSecond++;
        mostAtHand = atHand;
    }

    int starts() {
        advance();
        return Math.min(mostAtHand, startsLastSecond / TURNS_A_SECOND);
    }

    private void advance() {
        long now = clock.getAsLong() / SECOND_MS;
        if (now != second) {
            startsLastSecond = now == second + 1 ? startsThisSecond : 0;
            startsThisSecond = 0;
            second = now;
        }
    }
}
