package dev.sluice.quota;

import static dev.sluice.quota.SimulatedProvider.Shown.NOT;

import dev.sluice.quota.SimulatedLimit.Even;
import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.SimulatedLimit.Rolling;
import dev.sluice.quota.facts.Observation.Kind;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/**
 * Kinds of provider that announce nothing. Each seed draws a limit, a window, a latency and whether refusals give a
 * hint. Finding a limit has a fixed price, so a backlog is at least 4,000 tasks, 40 windows and 150 latencies long.
 */
enum SilentProvider {
    FIXED_WINDOW,
    SLIDING_WINDOW,
    BUCKET,
    FIXED_WINDOW_OF_TOKENS,
    SLIDING_WINDOW_OF_TOKENS,
    BUCKET_OF_TOKENS,
    REQUESTS_AT_ONCE;

    private static final int LEAST_TASKS = 4_000;
    private static final int LEAST_WINDOWS = 40;
    private static final int LEAST_LATENCIES = 150;
    private static final long LEAST_MS = 120_000;

    /** Tasks go in order, so a window ends with room that the next large request does not fit into. */
    private static final int LEAST_REQUESTS_IN_TOKENS = 150;

    Simulation run(long seed) {
        var sim = new Simulation(seed);
        long latencyMs = Math.round(sim.anyScale(this == REQUESTS_AT_ONCE ? 1_000 : 200, 5_000));
        boolean skewed = sim.random.nextBoolean();
        sim.provider = new SimulatedProvider(
                () -> skewed ? sim.skewed(latencyMs) : sim.between(latencyMs * 4 / 5, latencyMs * 6 / 5));
        if (this == REQUESTS_AT_ONCE) {
            int slots = (int) sim.anyScale(2, 300);
            sim.provider.refusingAbove(slots);
            sim.drawn = slots + " at once, answers in " + latencyMs + " ms";
            return sim.backlog(Math.max(LEAST_TASKS, LEAST_LATENCIES * slots), Job::small)
                    .run();
        }
        long windowMs = 1_000 * Math.round(sim.anyScale(1, 60));
        boolean tokens = name().endsWith("TOKENS");
        long requests =
                Math.max(tokens ? LEAST_REQUESTS_IN_TOKENS : 2, Math.round(sim.anyScale(1, 40) * windowMs / 1000));
        sim.provider.hinting(sim.random.nextInt(3) == 0 ? 1_000 : 0);
        Supplier<Job> make = Job::small;
        if (tokens) {
            make = Scenario.mixedSizes(sim, sim.anyScale(0.7, 1.5));
            ToDoubleFunction<Job> charge =
                    sim.random.nextBoolean() ? job -> job.usage.inputTokens() : job -> job.usage.total();
            sim.provider.tokens(limit(1_400 * requests, windowMs, sim), NOT, charge);
        } else {
            sim.provider.requests(limit(requests, windowMs, sim), NOT);
        }
        sim.drawn = "%d in %d ms, answers in %d ms, hints of %d ms"
                .formatted(requests, windowMs, latencyMs, sim.provider.hintUnitMs);
        long lengthMs = Math.max(LEAST_MS, Math.max(LEAST_WINDOWS * windowMs, LEAST_LATENCIES * latencyMs));
        long tasks = Math.max(LEAST_TASKS, requests * lengthMs / windowMs) + sim.between(0, requests);
        return sim.backlog((int) tasks, make).run();
    }

    private SimulatedLimit limit(long amount, long windowMs, Simulation sim) {
        return switch (this) {
            case FIXED_WINDOW, FIXED_WINDOW_OF_TOKENS -> new Fixed(amount, windowMs, sim.between(0, windowMs));
            case SLIDING_WINDOW, SLIDING_WINDOW_OF_TOKENS -> new Rolling(amount, windowMs);
            default -> new Even(amount, windowMs, 1);
        };
    }

    /** 20,000 tasks with answers of about a minute, under about 1,000 a minute. */
    Simulation runWithSlowAnswers(long seed) {
        var sim = new Simulation(seed);
        long latencyMs = seed % 2 == 0 ? 60_000 : sim.between(20_000, 60_000);
        long perMinute = seed % 2 == 0 ? 1_000 : sim.between(300, 1_000);
        long spreadMs = sim.between(0, latencyMs / 2);
        sim.provider = new SimulatedProvider(() -> sim.between(latencyMs - spreadMs, latencyMs + spreadMs))
                .requests(limit(perMinute, 60_000, sim), NOT);
        sim.drawn = perMinute + " a minute, answers in " + latencyMs + " ± " + spreadMs + " ms";
        return sim.backlog(20_000, Job::small).run();
    }

    /** A server of 1 to 32 slots that queues the rest, with answers of 0.3 to 60 s. */
    static Simulation runLocalServer(long seed) {
        var sim = new Simulation(seed);
        int slots = (int) sim.anyScale(1, 33);
        long latencyMs = Math.round(sim.anyScale(300, 60_000));
        long spreadMs = sim.between(0, latencyMs / 2);
        sim.provider =
                new SimulatedProvider(() -> sim.between(latencyMs - spreadMs, latencyMs + spreadMs)).queueing(slots);
        sim.drawn = slots + " slots, answers in " + latencyMs + " ± " + spreadMs + " ms";
        return sim.backlog(200 * slots, Job::small).run();
    }

    /** The part of a bucket's new rate that is used 40 to 50 s after it has risen, for even seeds from 5 to 50 a second. */
    static double partUsedAfterARise(long seed) {
        var sim = new Simulation(seed);
        long before = seed % 2 == 0 ? 5 : sim.between(4, 30);
        long after = before * (seed % 2 == 0 ? 10 : sim.between(2, 11));
        long risesAt = sim.between(20_000, 200_000);
        long latencyMs = Math.round(sim.anyScale(50, 2_000));
        var low = new Even(before, 1_000, 1);
        var high = new Even(after, 1_000, 1);
        sim.provider = new SimulatedProvider(() -> sim.between(latencyMs / 2, latencyMs * 3 / 2))
                .failing((job, now) -> {
                    Even limit = now < risesAt ? low : high;
                    if (limit.remaining(now) < 1) {
                        return Kind.RATE_LIMITED;
                    }
                    limit.spend(1, now);
                    return null;
                });
        sim.backlog((int) (before * risesAt / 1_000 + 55 * after), Job::small).run();
        return sim.answeredBetween(risesAt + 40_000, risesAt + 50_000) / (10.0 * after);
    }
}
