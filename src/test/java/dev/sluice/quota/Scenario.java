package dev.sluice.quota;

import static dev.sluice.quota.SimulatedProvider.Shown.EXACT_RESET;
import static dev.sluice.quota.SimulatedProvider.Shown.IN_THOUSANDS;
import static dev.sluice.quota.SimulatedProvider.Shown.NOT;
import static dev.sluice.quota.SimulatedProvider.Shown.RESET_IN_SECONDS;
import static dev.sluice.quota.SimulatedProvider.Shown.WINDOW_AND_RESET_IN_SECONDS;
import static dev.sluice.quota.SimulatedProvider.Shown.WINDOW_ONLY;

import dev.sluice.quota.SimulatedLimit.Even;
import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.SimulatedLimit.Rolling;
import dev.sluice.quota.facts.Observation.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** A provider and a backlog, with the least pace and the most refusals that the governor is held to. */
record Scenario(String name, double pace, double refused, Setup setup) {
    private static final long SECOND = 1_000;
    private static final long MINUTE = 60_000;
    private static final long DAY = 86_400_000;
    private static final double NEARLY_SPENT = 0.02;

    /** Limits and backlogs are multiplied by {@code size}, so that nothing depends on their particular numbers. */
    interface Setup {
        void prepare(Simulation sim, Size size);
    }

    record Size(double factor) {
        int of(int amount) {
            return (int) Math.round(factor * amount);
        }
    }

    Simulation run(long seed) {
        var sim = new Simulation(seed);
        setup.prepare(sim, new Size(seed % 4 == 0 ? 1 : 0.6 + sim.random.nextDouble()));
        return sim.run();
    }

    @Override
    public String toString() {
        return name;
    }

    static List<Scenario> all() {
        List<Scenario> all = new ArrayList<>(ofTheBench());
        all.addAll(withHeaders());
        all.addAll(withoutHeaders());
        all.addAll(List.of(
                stalling("requests", 900, 0.98, 0.002),
                stalling("tokens", 900, 0.97, 0.005),
                stalling("neighbour", 900, 0.97, 0.005),
                stalling("local", 900, 0.9, 0),
                stalling("silent", 300, 0.88, 0.03)));
        return all;
    }

    private static Scenario stalling(String name, int stallMs, double pace, double refused) {
        Setup calm = find(ofTheBench(), name).setup;
        return new Scenario(name + ", on a busy machine", pace, refused, (sim, size) -> {
            calm.prepare(sim, size);
            sim.stallMs = stallMs;
        });
    }

    static Scenario named(String name) {
        return find(all(), name);
    }

    private static Scenario find(List<Scenario> scenarios, String name) {
        return scenarios.stream()
                .filter(scenario -> scenario.name.equals(name))
                .findAny()
                .orElseThrow();
    }

    private static List<Scenario> ofTheBench() {
        return List.of(
                new Scenario("requests", 0.99, 0.001, (sim, size) -> {
                    openAi(sim, size.of(3000), 50_000_000, NEARLY_SPENT);
                    sim.backlog(size.of(6000), Job::small);
                }),
                new Scenario("tokens", 0.985, 0.002, (sim, size) -> {
                    openAi(sim, size.of(5000), size.of(2_000_000), NEARLY_SPENT);
                    sim.backlog(size.of(2400), mixedSizes(sim, 1));
                }),
                new Scenario("neighbour", 0.98, 0.003, (sim, size) -> {
                    openAi(sim, size.of(3000), 50_000_000, NEARLY_SPENT);
                    long everyMs = MINUTE / size.of(1200);
                    sim.neighbour(everyMs, (double) MINUTE / everyMs / size.of(3000), Job.small());
                    sim.backlog(size.of(3600), Job::small);
                }),
                new Scenario("silent", 0.95, 0.02, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(30), SECOND), NOT);
                    sim.backlog(size.of(3600), Job::small);
                }),
                new Scenario("slow", 0.98, 0.001, (sim, size) -> {
                    openAi(sim, size.of(12_000), 500_000_000, NEARLY_SPENT).latency = () -> sim.between(4000, 6000);
                    sim.backlog(size.of(20_000), Job::small);
                }),
                new Scenario("local", 0.97, 0, (sim, size) -> {
                    usual(sim).queueing(Math.min(8, size.of(8))).latency = () -> sim.between(200, 600);
                    sim.backlog(size.of(2400), Job::small);
                }),
                new Scenario("outage", 0.98, 0.007, (sim, size) -> {
                    var requests = new Even(size.of(3000), MINUTE, NEARLY_SPENT);
                    usual(sim).requests(requests, EXACT_RESET).hinting(1);
                    sim.provider.failing((job, now) -> now >= 5000 && now < 25_000 ? Kind.UNAVAILABLE : null);
                    sim.at(25_000, () -> requests.restart(25_000));
                    sim.lostMs = 20_000;
                    sim.backlog(size.of(6000), Job::small);
                }));
    }

    private static List<Scenario> withHeaders() {
        return List.of(
                new Scenario("full buckets at the start", 0.97, 0.001, (sim, size) -> {
                    openAi(sim, size.of(3000), size.of(2_000_000), 1);
                    sim.backlog(size.of(6000), Job::small);
                }),
                new Scenario("three requests a minute", 0.97, 0.03, (sim, size) -> {
                    openAi(sim, 3, 40_000, 1);
                    sim.backlog(size.of(60), Job::small);
                }),
                new Scenario("a distant provider", 0.98, 0.005, (sim, size) -> {
                    openAi(sim, size.of(5000), size.of(2_000_000), NEARLY_SPENT).latency = () -> sim.skewed(3000);
                    sim.networkMs = 150;
                    sim.commitMs = 100;
                    sim.backlog(size.of(5000), mixedSizes(sim, 1));
                }),
                new Scenario("three times the estimated tokens", 0.97, 0.005, (sim, size) -> {
                    openAi(sim, 5000, size.of(2_000_000), NEARLY_SPENT);
                    sim.backlog(size.of(1000), mixedSizes(sim, 3));
                }),
                new Scenario("a third of the estimated tokens", 0.97, 0.005, (sim, size) -> {
                    openAi(sim, 50_000, size.of(700_000), NEARLY_SPENT);
                    sim.backlog(size.of(2400), mixedSizes(sim, 0.33));
                }),
                new Scenario("mixed scripts", 0.97, 0.01, (sim, size) -> {
                    openAi(sim, 5000, size.of(1_000_000), NEARLY_SPENT);
                    sim.backlog(size.of(2000), () -> {
                        int estimate = (int) sim.between(200, 1500);
                        return new Job(estimate, 256, estimate * (sim.random.nextInt(4) == 0 ? 3L : 1L), 50);
                    });
                }),
                new Scenario("a neighbour who spends tokens", 0.95, 0.01, (sim, size) -> {
                    openAi(sim, 50_000, size.of(2_000_000), NEARLY_SPENT);
                    sim.neighbour(100, 0.3, new Job(0, 0, size.of(1000), 0));
                    sim.backlog(size.of(2000), mixedSizes(sim, 1));
                }),
                new Scenario("a minute's limit enforced by the second", 0.96, 0.02, (sim, size) -> {
                    openAi(sim, 60 * size.of(10), 5_000_000, 1).requests(new Fixed(size.of(10), SECOND), NOT);
                    sim.backlog(size.of(2000), Job::small);
                }),
                new Scenario("Groq: requests a day, and a hidden limit a minute", 0.97, 0.05, (sim, size) -> {
                    usual(sim).requests(new Even(14_400, DAY, 1), EXACT_RESET).hinting(SECOND);
                    sim.provider.tokens(new Even(60_000, MINUTE, 1), EXACT_RESET, Scenario::promptAndCap);
                    sim.provider.requests(new Even(size.of(30), MINUTE, 1), NOT);
                    sim.backlog(size.of(600), Job::small);
                }),
                new Scenario("Groq: tokens bind", 0.97, 0.03, (sim, size) -> {
                    usual(sim).requests(new Even(1000, DAY, 1), EXACT_RESET).hinting(SECOND);
                    sim.provider.tokens(new Even(size.of(8000), MINUTE, 1), EXACT_RESET, Scenario::promptAndCap);
                    sim.backlog(200, () -> new Job(500, 1024, sim.between(450, 650), 200));
                }),
                new Scenario("Groq: the day runs out", 0.97, 0.015, (sim, size) -> {
                    usual(sim)
                            .requests(new Even(size.of(1000), DAY, 1), EXACT_RESET)
                            .hinting(SECOND);
                    sim.backlog(size.of(1500), Job::small);
                }),
                new Scenario("Azure: requests by ten seconds", 0.94, 0.015, (sim, size) -> {
                    azure(sim, size.of(100), 6_000_000);
                    sim.backlog(size.of(4000), Job::small);
                }),
                new Scenario("Azure: a token counter that resets", 0.95, 0.015, (sim, size) -> {
                    azure(sim, size.of(100), size.of(100_000));
                    sim.backlog(size.of(950), () -> new Job(500, 500, 500, 100));
                }),
                new Scenario("Anthropic: max_tokens is not charged", 0.97, 0.015, (sim, size) -> {
                    usual(sim).requests(new Even(4000, MINUTE, 1), EXACT_RESET).hinting(SECOND);
                    sim.provider.latency = () -> sim.skewed(6000);
                    sim.provider.tokens(new Even(size.of(400_000), MINUTE, 1), EXACT_RESET, Scenario::input);
                    sim.provider.tokens(
                            new Even(size.of(80_000), MINUTE, 1), EXACT_RESET, job -> job.usage.outputTokens());
                    sim.backlog(size.of(2000), () -> new Job(800, 16_000, 900, sim.between(100, 500)));
                }),
                new Scenario("Anthropic: cache reads are free", 0.99, 0.005, (sim, size) -> {
                    withCache(sim, size, Scenario::uncached);
                    sim.backlog(1, () -> withPrefix(sim, false));
                    sim.backlog(size.of(4000), () -> withPrefix(sim, true));
                }),
                new Scenario("Anthropic: the cache stops being hit", 0.99, 0.01, (sim, size) -> {
                    withCache(sim, size, Scenario::uncached);
                    sim.backlog(size.of(2000), () -> withPrefix(sim, true));
                    sim.backlog(size.of(100), () -> withPrefix(sim, false));
                }),
                new Scenario("cache reads count", 0.99, 0.001, (sim, size) -> {
                    withCache(sim, size, Scenario::input);
                    sim.backlog(size.of(400), () -> withPrefix(sim, true));
                }),
                new Scenario("Mistral: no reset, and requests by the second", 0.95, 0.04, (sim, size) -> {
                    usual(sim).requests(new Fixed(60L * size.of(6), MINUTE), WINDOW_ONLY);
                    sim.provider.requests(new Fixed(size.of(6), SECOND), NOT);
                    sim.backlog(size.of(2000), Job::small);
                }),
                new Scenario("Mistral: no reset, and tokens bind", 0.87, 0.04, (sim, size) -> {
                    usual(sim).tokens(new Rolling(size.of(500_000), MINUTE), WINDOW_ONLY, job -> job.usage.total());
                    sim.backlog(size.of(4000), () -> new Job(1000, -1, 1100, sim.between(50, 400)));
                }),
                new Scenario("Cerebras: a large charge without a cap", 0.97, 0.03, (sim, size) -> {
                    usual(sim).requests(new Even(14_400, DAY, 1), EXACT_RESET).hinting(SECOND);
                    sim.provider.tokens(new Even(size.of(600_000), MINUTE, 1), EXACT_RESET, job -> input(job) + 8000);
                    sim.backlog(size.of(600), () -> new Job(400, -1, 400, 100));
                }),
                new Scenario("a gateway's fixed window of two seconds", 0.9, 0.02, (sim, size) -> {
                    usual(sim)
                            .requests(new Fixed(size.of(20), 2 * SECOND), EXACT_RESET)
                            .hinting(SECOND);
                    sim.backlog(size.of(600), Job::small);
                }),
                new Scenario("a gateway's fixed minute", 0.93, 0.01, (sim, size) -> {
                    usual(sim)
                            .requests(new Fixed(size.of(300), MINUTE), RESET_IN_SECONDS)
                            .hinting(SECOND);
                    sim.backlog(size.of(1400), Job::small);
                }),
                new Scenario("a gateway's rolling window", 0.85, 0.02, (sim, size) -> {
                    usual(sim)
                            .requests(new Rolling(size.of(100), 10 * SECOND), EXACT_RESET)
                            .hinting(SECOND);
                    sim.backlog(size.of(2000), Job::small);
                }));
    }

    private static List<Scenario> withoutHeaders() {
        return List.of(
                new Scenario("a silent minute", 0.95, 0.03, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(600), MINUTE), NOT);
                    sim.backlog(size.of(6000), Job::small);
                }),
                new Scenario("a silent rolling minute", 0.95, 0.03, (sim, size) -> {
                    usual(sim).requests(new Rolling(size.of(600), MINUTE), NOT);
                    sim.backlog(size.of(6000), Job::small);
                }),
                new Scenario("a silent bucket", 0.95, 0.03, (sim, size) -> {
                    usual(sim).requests(new Even(size.of(1200), MINUTE, 1), NOT);
                    sim.backlog(size.of(5000), Job::small);
                }),
                new Scenario("a silent, shallow bucket", 0.97, 0.05, (sim, size) -> {
                    usual(sim).requests(new Even(size.of(5), SECOND, 1), NOT);
                    sim.backlog(size.of(1500), Job::small);
                }),
                new Scenario("a silent, high limit", 0.92, 0.01, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(300), SECOND), NOT);
                    sim.backlog(size.of(20_000), Job::small);
                }),
                new Scenario("a silent limit and slow answers", 0.88, 0.03, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(30), SECOND), NOT).latency = () -> sim.skewed(5000);
                    sim.backlog(size.of(12_000), Job::small);
                }),
                new Scenario("a silent, low limit and even answers", 0.85, 0.06, (sim, size) -> {
                    long latency = sim.between(300, 1500);
                    usual(sim).requests(new Fixed(size.of(3), SECOND), NOT).latency = () -> latency;
                    sim.backlog(size.of(600), Job::small);
                }),
                new Scenario("a silent limit and instant answers", 0.88, 0.04, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(50), SECOND), NOT).latency = () -> 1;
                    sim.networkMs = 2;
                    sim.backlog(size.of(3000), Job::small);
                }),
                new Scenario("a limit, and one request in twenty refused anyway", 0.95, 0.07, (sim, size) -> {
                    openAi(sim, size.of(3000), 50_000_000, NEARLY_SPENT).failing(refusing(sim, 0.05));
                    sim.backlog(size.of(6000), Job::small);
                }),
                new Scenario("a limit, and one request in three refused anyway", 0.93, 0.56, (sim, size) -> {
                    openAi(sim, size.of(1200), 50_000_000, NEARLY_SPENT).failing(refusing(sim, 0.33));
                    sim.backlog(size.of(2400), Job::small);
                }),
                new Scenario("a limit, and one request in a hundred refused anyway", 0.95, 0.02, (sim, size) -> {
                    openAi(sim, size.of(3000), 50_000_000, NEARLY_SPENT).failing(refusing(sim, 0.01));
                    sim.backlog(size.of(6000), Job::small);
                }),
                new Scenario("Retry-After and nothing else", 0.95, 0.03, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(20), SECOND), NOT).hinting(SECOND);
                    sim.backlog(size.of(2400), Job::small);
                }),
                new Scenario("Gemini: fifteen a minute", 0.95, 0.05, (sim, size) -> {
                    usual(sim).requests(new Fixed(size.of(15), MINUTE), NOT).hinting(SECOND);
                    sim.backlog(size.of(450), Job::small);
                }),
                new Scenario("Gemini: tokens bind", 0.9, 0.03, (sim, size) -> {
                    usual(sim)
                            .tokens(new Fixed(size.of(250_000), MINUTE), NOT, Scenario::input)
                            .hinting(SECOND);
                    sim.backlog(size.of(2400), mixedSizes(sim, 1));
                }),
                new Scenario("DeepSeek: requests at once", 0.95, 0.02, (sim, size) -> {
                    usual(sim).refusingAbove(size.of(39)).latency = () -> sim.skewed(5000);
                    sim.backlog(size.of(4000), Job::small);
                }),
                new Scenario("four requests at once", 0.88, 0.04, (sim, size) -> {
                    usual(sim).refusingAbove(size.of(4));
                    sim.backlog(size.of(1000), Job::small);
                }),
                new Scenario("DeepSeek: hundreds at once", 0.9, 0.01, (sim, size) -> {
                    usual(sim).refusingAbove(size.of(500)).latency = () -> sim.skewed(5000);
                    sim.backlog(size.of(30_000), Job::small);
                }),
                new Scenario("vLLM: answers of very different lengths", 0.85, 0, (sim, size) -> {
                    usual(sim).queueing(size.of(64)).latency = () -> sim.skewed(4000);
                    sim.backlog(size.of(8000), Job::small);
                }),
                new Scenario("Ollama: one slot and long answers", 0.96, 0, (sim, size) -> {
                    usual(sim).queueing(1).latency = () -> sim.between(size.of(15_000), size.of(45_000));
                    sim.backlog(400, Job::small);
                }));
    }

    static SimulatedProvider usual(Simulation sim) {
        sim.provider = new SimulatedProvider(() -> sim.between(200, 800));
        return sim.provider;
    }

    static SimulatedProvider openAi(Simulation sim, int rpm, int tpm, double fill) {
        return usual(sim)
                .requests(new Even(rpm, MINUTE, fill), EXACT_RESET)
                .tokens(new Even(tpm, MINUTE, fill), EXACT_RESET, job -> Math.max(input(job), job.demand.outputCap()))
                .hinting(1);
    }

    private static void azure(Simulation sim, int perTenSeconds, int tpm) {
        usual(sim)
                .requests(new Fixed(6L * perTenSeconds, MINUTE), WINDOW_AND_RESET_IN_SECONDS)
                .requests(new Fixed(perTenSeconds, 10 * SECOND), NOT)
                .tokens(new Fixed(tpm, MINUTE), WINDOW_AND_RESET_IN_SECONDS, Scenario::promptAndCap)
                .hinting(1);
    }

    /** One request in ten is about twenty times the size of the others. */
    static Supplier<Job> mixedSizes(Simulation sim, double tokensPerEstimated) {
        return () -> {
            int estimate = (int) (sim.random.nextInt(10) == 0 ? sim.between(5000, 15_000) : sim.between(100, 750));
            return new Job(estimate, 256, Math.round(tokensPerEstimated * estimate), 16);
        };
    }

    private static BiFunction<Job, Long, Kind> refusing(Simulation sim, double chance) {
        return (job, now) -> sim.random.nextDouble() < chance ? Kind.RATE_LIMITED : null;
    }

    private static void withCache(Simulation sim, Size size, ToDoubleFunction<Job> charge) {
        usual(sim).requests(new Even(4000, MINUTE, 1), EXACT_RESET).hinting(SECOND).latency = () -> sim.skewed(6000);
        sim.provider.tokens(new Even(size.of(400_000), MINUTE, 1), IN_THOUSANDS, charge);
    }

    /** A short question after 20,000 tokens that all requests share. */
    private static Job withPrefix(Simulation sim, boolean cached) {
        long input = 20_000 + sim.between(500, 1500);
        return new Job((int) (0.9 * input), 1000, input, cached ? 20_000 : 0, 200);
    }

    private static double uncached(Job job) {
        return input(job) - job.usage.cachedTokens();
    }

    private static double input(Job job) {
        return (double) job.usage.inputTokens();
    }

    private static double promptAndCap(Job job) {
        return input(job) + job.demand.outputCap();
    }
}
