package dev.sluice.quota.announced;

import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;

/** What is left of an allowance at one moment, and how it comes back. */
final class Level {
    private final double limit;
    private final double refillPerMs;
    private final long stepMs;
    private double amount;
    private long at;
    private long stepAt;

    private Level(double limit, double refillPerMs, long stepMs, long stepAt, double amount, long at) {
        this.limit = limit;
        this.refillPerMs = refillPerMs;
        this.stepMs = stepMs;
        this.stepAt = stepAt;
        this.amount = amount;
        this.at = at;
    }

    static Level even(double limit, double refillPerMs, double amount, long at) {
        return new Level(limit, refillPerMs, 0, Long.MAX_VALUE, amount, at);
    }

    /** An allowance that is whole again at {@code stepAt}, and every {@code stepMs} after it. */
    static Level stepped(double limit, long stepMs, long stepAt, double amount, long at) {
        return new Level(limit, 0, stepMs, stepAt, amount, at);
    }

    double amountAt(long now) {
        return now >= stepAt ? limit : Math.min(limit, amount + refillPerMs * (double) Math.max(0, now - at));
    }

    /** When the allowance is next whole all at once, or {@link Allowance#EVENLY}. */
    long nextStepAt(long now) {
        if (stepMs == 0) {
            return Allowance.EVENLY;
        }
        return now < stepAt ? stepAt : stepAt + ((now - stepAt) / stepMs + 1) * stepMs;
    }

    /** When this much will be there. A request for more than the limit is ready when the allowance is full. */
    long readyAt(double wanted) {
        double lacking = Math.min(wanted, limit) - amount;
        if (lacking <= 0) {
            return 0;
        }
        return stepMs > 0 ? stepAt : at + (long) Math.min(1e12, Math.ceil(lacking / refillPerMs));
    }

    /** A request larger than the limit takes all there is, or is turned down and takes nothing. */
    void spend(double cost, long now) {
        amount = amountAt(now) - Math.min(cost, limit);
        at = Math.max(at, now);
        if (now >= stepAt) {
            stepAt = nextStepAt(now);
        }
    }

    /** Spends what the requests after one ordinal, up to and including another, were charged. */
    void replay(RequestLog log, long after, long through, Tariff tariff, TokenHabits habits) {
        for (long n = after + 1; n <= through; n++) {
            TrackedRequest request = log.get(n);
            spend(tariff.charged(request, habits), request.sentAt);
        }
    }
}
