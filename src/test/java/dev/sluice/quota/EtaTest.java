package dev.sluice.quota;

import static dev.sluice.quota.Scenario.openAi;
import static dev.sluice.quota.Scenario.usual;
import static dev.sluice.quota.Simulation.EPOCH;
import static dev.sluice.quota.Simulation.MODEL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Named.named;

import dev.sluice.model.Counts;
import dev.sluice.model.Event;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.SimulatedLimit.Even;
import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.SimulatedProvider.Shown;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.LaneSizes.Size;
import dev.sluice.tracker.Forecast;
import dev.sluice.tracker.Outlooks;
import dev.sluice.tracker.Paces;
import dev.sluice.tracker.Waits;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The forecast of each second, made from a real governor's outlook, against when the simulated run really ends. */
class EtaTest {
    private static final long MINUTE = 60_000;

    static Stream<Named<Consumer<Simulation>>> runs() {
        return Stream.of(
                named("requests, after a full bucket", sim -> {
                    openAi(sim, 600, 5_000_000, 1);
                    sim.backlog(2000, Job::small);
                }),
                named("slow answers", sim -> {
                    openAi(sim, 600, 5_000_000, 1).latency = () -> sim.between(2000, 6000);
                    sim.backlog(2000, Job::small);
                }),
                named("tokens of very different sizes", sim -> {
                    openAi(sim, 5000, 600_000, 1);
                    sim.backlog(1500, Scenario.mixedSizes(sim, 1.3));
                }),
                named("a minute that resets at once", sim -> {
                    usual(sim)
                            .requests(new Fixed(300, MINUTE), Shown.RESET_IN_SECONDS)
                            .hinting(1000);
                    sim.backlog(1250, Job::small);
                }),
                named("a limit that only refusals tell", sim -> {
                    usual(sim).requests(new Even(10, 1000, 1), Shown.NOT);
                    sim.backlog(1500, Job::small);
                }),
                named("a configured rpm", sim -> {
                    openAi(sim, 5000, 5_000_000, 1);
                    sim.governor = new Governor("p", new Ceilings(300, 0, 0, 1));
                    sim.backlog(800, Job::small);
                }),
                named("a configured tpm", sim -> {
                    usual(sim);
                    sim.governor = new Governor("p", new Ceilings(0, 40_000, 0, 1));
                    sim.backlog(800, Job::small);
                }),
                named("half of the quota", sim -> {
                    openAi(sim, 1200, 5_000_000, 1);
                    sim.governor = new Governor("p", new Ceilings(0, 0, 0, 0.5));
                    sim.backlog(1500, Job::small);
                }));
    }

    /** The last ten seconds are left out: there a quarter is less than the error in one task's latency. */
    @ParameterizedTest
    @MethodSource("runs")
    void isWithinAQuarterFromTheTenthSecond(Consumer<Simulation> setUp) {
        for (int seed = 0; seed < 10; seed++) {
            var sim = new Simulation(seed);
            setUp.accept(sim);
            var watcher = new Watcher(sim);
            long end = sim.run().now;

            assertThat(end).isGreaterThan(2 * MINUTE);
            for (long at = 10_000; at < end - 10_000; at += 1000) {
                double truth = (end - at) / 1000.0;
                assertThat(watcher.forecasts.get(at))
                        .as("seed %d at %d ms", seed, at)
                        .isCloseTo(truth, within(truth / 4));
            }
        }
    }

    @Test
    void doesNotCountDownWhileTheProviderHangs() {
        var sim = new Simulation(1);
        openAi(sim, 600, 5_000_000, 1).latency = () -> sim.now < 20_000 ? 500 : Math.max(500, 200_000 - sim.now);
        sim.backlog(2000, Job::small);
        var watcher = new Watcher(sim);
        sim.run();

        double before = watcher.forecasts.get(22_000L);
        assertThat(watcher.forecasts.subMap(23_000L, 200_000L).values())
                .hasSize(177)
                .allMatch(eta -> eta >= before);
    }

    /** Does the tracker's part for the simulation's one queue. */
    private static final class Watcher {
        private static final long STEP_MS = 100;

        final TreeMap<Long, Double> forecasts = new TreeMap<>();
        private final Simulation sim;
        private final Paces paces = new Paces();
        private long started;
        private long answered;

        Watcher(Simulation sim) {
            this.sim = sim;
            sim.at(STEP_MS, this::look);
        }

        private void look() {
            long now = EPOCH + sim.now;
            long sent = sim.jobs.stream().mapToLong(job -> job.attempts).sum();
            for (; answered < sent - sim.inFlight - sim.refused; answered++) {
                paces.note(List.of(new Event(0, answered, "", Status.COMPLETED, "q", "", null, now)));
            }
            for (; started < sent; started++) {
                paces.note(List.of(new Event(0, started, "", Status.PROCESSING, "q", "", null, now)));
            }
            if (sim.now % 1000 == 0) {
                forecast(now);
            }
            sim.at(sim.now + STEP_MS, this::look);
        }

        private void forecast(long now) {
            List<TokenDemand> upcoming = sim.jobs.stream()
                    .filter(job -> job.attempts == 0)
                    .map(job -> job.demand)
                    .toList();
            var counts = new Counts(sim.jobs.size() - answered - sim.inFlight, sim.inFlight, answered, 0, 0, 0);
            List<Size> lanes = upcoming.isEmpty()
                    ? List.of()
                    : List.of(new Size(new LaneKey("q", "", MODEL, Tier.STANDARD), 0, TaskType.CHAT, counts.queued()));
            Waiting waiting = upcoming.isEmpty() ? null : sim.governor.peek(MODEL, upcoming.get(0), now);
            Paces.Pace pace = paces.of(Scope.ALL, now);
            new Forecast(
                            now,
                            List.of(new Forecast.Queue(QueueSettings.open("q"), counts, pace, lanes)),
                            new Outlooks(Map.of(MODEL, sim.governor.outlook(MODEL, upcoming, now))),
                            waiting == null ? Waits.NONE : new Waits(Map.of(new Waits.Key("q", MODEL), waiting)),
                            tenant -> 1)
                    .seconds(Scope.ALL, counts, pace)
                    .ifPresent(seconds -> forecasts.put(sim.now, seconds));
        }
    }
}
