package dev.sluice.dispatch;

import dev.sluice.testing.Reply;

/** A mock provider's limit, which refills evenly. */
final class MinuteLimit {
    /** It starts nearly spent, as in the middle of a backlog. */
    static final double FILL = 0.02;

    final long perMinute;
    double level;
    long at;

    MinuteLimit(long perMinute) {
        this.perMinute = perMinute;
        this.level = FILL * (double) perMinute;
    }

    boolean has(long amount, long now) {
        level = Math.min((double) perMinute, level + (double) ((now - at) * perMinute) / 60_000);
        at = now;
        return level >= (double) amount;
    }

    long msUntil(long amount) {
        return (long) Math.ceil(((double) amount - level) * 60_000 / (double) perMinute);
    }

    void announce(Reply reply, String unit) {
        reply.header("x-ratelimit-limit-" + unit, perMinute)
                .header("x-ratelimit-remaining-" + unit, (long) Math.max(0, level))
                .header("x-ratelimit-reset-" + unit, msUntil(perMinute) + "ms");
    }
}
