package dev.sluice.provider.demo;

import io.vertx.core.MultiMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** A request bucket and a token bucket for each model, refilled evenly and announced as OpenAI does. */
final class DemoQuota {
    static final int REQUESTS_PER_MINUTE = 300;
    static final int TOKENS_PER_MINUTE = 400_000;

    private static final double MINUTE_MILLIS = 60_000;

    private static final class Bucket {
        private final String unit;
        private final int limit;
        private double level;
        private long filledAt;

        Bucket(String unit, int limit, long now) {
            this.unit = unit;
            this.limit = limit;
            this.level = limit;
            this.filledAt = now;
        }

        void refill(long now) {
            level = Math.min(limit, level + (now - filledAt) * (limit / MINUTE_MILLIS));
            filledAt = now;
        }

        long millisUntil(int wanted) {
            return (long) Math.ceil(Math.max(0, wanted - level) * MINUTE_MILLIS / limit);
        }

        void announce(MultiMap headers) {
            headers.set("x-ratelimit-limit-" + unit, Integer.toString(limit))
                    .set("x-ratelimit-remaining-" + unit, Long.toString((long) level))
                    .set("x-ratelimit-reset-" + unit, millisUntil(limit) + "ms");
        }
    }

    private record Buckets(Bucket requests, Bucket tokens) {}

    private final LongSupplier millis;
    private final Map<String, Buckets> models = new HashMap<>();

    DemoQuota(LongSupplier millis) {
        this.millis = millis;
    }

    /** Charges a request if the quota allows it, and writes the state of the quota to {@code headers} either way. */
    synchronized boolean take(String model, int tokens, MultiMap headers) {
        long now = millis.getAsLong();
        Buckets buckets = models.computeIfAbsent(
                model,
                name -> new Buckets(
                        new Bucket("requests", REQUESTS_PER_MINUTE, now),
                        new Bucket("tokens", TOKENS_PER_MINUTE, now)));
        buckets.requests().refill(now);
        buckets.tokens().refill(now);
        long wait = Math.max(buckets.requests().millisUntil(1), buckets.tokens().millisUntil(tokens));
        if (wait == 0) {
            buckets.requests().level -= 1;
            buckets.tokens().level -= tokens;
        } else {
            headers.set("retry-after-ms", Long.toString(wait)).set("retry-after", Long.toString((wait + 999) / 1000));
        }
        buckets.requests().announce(headers);
        buckets.tokens().announce(headers);
        return wait == 0;
    }
}
