package dev.sluice.quota;

import java.util.ArrayDeque;

/** One limit as a provider enforces it. */
interface SimulatedLimit {
    long limit();

    double remaining(long now);

    void spend(double amount, long now);

    /** How long until this much is there. */
    long msUntil(double amount, long now);

    /** The least time in which this much can be spent, from the start. */
    double idealMs(double total);

    /** Refills evenly, and starts this full. */
    final class Even implements SimulatedLimit {
        private final long limit;
        private final double perMs;
        private final double fill;
        private double held;
        private long at;

        Even(long limit, long windowMs, double fill) {
            this.limit = limit;
            this.perMs = (double) limit / windowMs;
            this.fill = fill;
            restart(0);
        }

        void restart(long now) {
            held = fill * limit;
            at = now;
        }

        @Override
        public long limit() {
            return limit;
        }

        @Override
        public double remaining(long now) {
            return Math.min((double) limit, held + (now - at) * perMs);
        }

        @Override
        public void spend(double amount, long now) {
            held = Math.max(0, remaining(now) - amount);
            at = now;
        }

        @Override
        public long msUntil(double amount, long now) {
            return (long) Math.ceil(Math.max(0, amount - remaining(now)) / perMs);
        }

        @Override
        public double idealMs(double total) {
            return Math.max(0, total - fill * limit) / perMs;
        }
    }

    /** A counter that returns to zero at fixed times. */
    final class Fixed implements SimulatedLimit {
        private final long limit;
        private final long windowMs;
        private final long phaseMs;
        private long window;
        private double used;

        Fixed(long limit, long windowMs) {
            this(limit, windowMs, 0);
        }

        /** The first window began {@code phaseMs} before the start. */
        Fixed(long limit, long windowMs, long phaseMs) {
            this.phaseMs = phaseMs;
            this.limit = limit;
            this.windowMs = windowMs;
        }

        @Override
        public long limit() {
            return limit;
        }

        @Override
        public double remaining(long now) {
            return (now + phaseMs) / windowMs == window ? Math.max(0, limit - used) : limit;
        }

        @Override
        public void spend(double amount, long now) {
            used = limit - remaining(now) + amount;
            window = (now + phaseMs) / windowMs;
        }

        @Override
        public long msUntil(double amount, long now) {
            return remaining(now) >= amount ? 0 : windowMs - (now + phaseMs) % windowMs;
        }

        @Override
        public double idealMs(double total) {
            return Math.max(0, (Math.ceil(total / limit) - 1) * windowMs - phaseMs);
        }
    }

    /** Counts what was spent in the last so many milliseconds. */
    final class Rolling implements SimulatedLimit {
        private record Spent(long at, double amount) {}

        private final long limit;
        private final long windowMs;
        private final ArrayDeque<Spent> log = new ArrayDeque<>();
        private double used;

        Rolling(long limit, long windowMs) {
            this.limit = limit;
            this.windowMs = windowMs;
        }

        @Override
        public long limit() {
            return limit;
        }

        @Override
        public double remaining(long now) {
            while (!log.isEmpty() && log.getFirst().at + windowMs <= now) {
                used -= log.removeFirst().amount;
            }
            return Math.max(0, limit - used);
        }

        @Override
        public void spend(double amount, long now) {
            log.add(new Spent(now, amount));
            used += amount;
        }

        @Override
        public long msUntil(double amount, long now) {
            double there = remaining(now);
            long wait = 0;
            for (var spent = log.iterator(); there < amount && spent.hasNext(); ) {
                Spent next = spent.next();
                there += next.amount;
                wait = next.at + windowMs - now;
            }
            return wait;
        }

        @Override
        public double idealMs(double total) {
            return (Math.ceil(total / limit) - 1) * windowMs;
        }
    }
}
