package dev.sluice.quota.ceilings;

import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.facts.TokenCount;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A configured limit on any rolling minute. The backlog is spread over the minute, so live calls find room soon.
 *
 * <pre>
 * any request  goes if what was sent in the last 61 s + its amount ≤ limit
 * the backlog  also waits 61 s × amount ÷ limit after each request, beyond a small burst
 * </pre>
 */
final class RollingCeiling {
    /** A second more than a minute, because requests take unequal times to reach the provider. */
    private static final long SPAN_MS = 61_000;

    /** One request's part of the ceiling. Its minute starts when it is sent. */
    final class Entry {
        private long amount;
        private long sentAt;
        private boolean counted = true;

        private Entry(long amount) {
            this.amount = amount;
        }

        void sent(long now) {
            sentAt = now;
            sent.addLast(this);
        }

        /** Whether it could be this large. Others wait while it is made up for, so it stays within so much of the limit. */
        boolean couldBe(long actual, double part) {
            return (double) actual <= part * (double) limit && total + actual - amount <= limit;
        }

        void correct(long actual, long now) {
            if (counted) {
                spacing.spend(intervalOf(actual) - intervalOf(amount), burstMs, now);
                total += actual - amount;
                amount = actual;
            }
        }
    }

    private final long limit;
    private final double burstMs;
    private final Obstacle.Cause cause;
    private final ArrayDeque<Entry> sent = new ArrayDeque<>();
    private final Spacing spacing = new Spacing();
    private long total;

    /** @param burst how much the backlog may send at once after a pause */
    RollingCeiling(long limit, double burst, String detail, @Nullable TokenCount tokens) {
        this.limit = limit;
        this.burstMs = burst * SPAN_MS / limit;
        this.cause = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, detail, tokens);
    }

    void check(long amount, boolean live, long now, Obstacle obstacle) {
        while (!sent.isEmpty() && sent.getFirst().sentAt + SPAN_MS <= now) {
            Entry expired = sent.removeFirst();
            total -= expired.amount;
            expired.counted = false;
        }
        // A request that is larger than the whole ceiling has a minute to itself.
        if (total > 0 && total + amount > limit) {
            obstacle.add(cause, (sent.isEmpty() ? now : sent.getFirst().sentAt) + SPAN_MS);
        }
        if (!live) {
            obstacle.add(cause, spacing.readyAt());
        }
    }

    Entry reserve(long amount, long now) {
        total += amount;
        spacing.spend(intervalOf(amount), burstMs, now);
        return new Entry(amount);
    }

    /** The backlog is spread evenly, so none of it may go without waiting. */
    Allowance allowance(double cost) {
        return new Allowance(
                0, (double) limit / Math.max(1, Math.min(cost, (double) limit)), SPAN_MS, Allowance.EVENLY);
    }

    private double intervalOf(long amount) {
        return (double) Math.min(amount, limit) * SPAN_MS / limit;
    }
}
