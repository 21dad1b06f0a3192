package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.SimulatedProvider.Shown;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.quota.facts.Observation.Kind;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How fast the governor gets going, and gets going again. */
class RampTest {
    private final Simulation sim = new Simulation(7);

    private int concurrencyLimit() {
        return sim.governor.report(Simulation.EPOCH + sim.now).get(0).concurrencyLimit();
    }

    @ParameterizedTest
    @CsvSource({"50,20,400", "200,50,1100", "1000,20,2600", "1000,50,4200"})
    void aSmallJobIsNotSerialised(long latency, int tasks, long withinMs) {
        sim.provider = new SimulatedProvider(() -> latency);
        assertThat(sim.backlog(tasks, Job::small).run().now).isLessThan(withinMs);
    }

    @Test
    void aFirstRequestThatHangsBlocksNobody() {
        var requests = new AtomicInteger();
        sim.provider = new SimulatedProvider(() -> requests.getAndIncrement() == 0 ? 300_000 : 100);
        sim.backlog(200, Job::small).run();
        assertThat(sim.answeredBetween(0, 2_000)).isEqualTo(200);
    }

    @Test
    void slowAnswersWithoutALimitReachAThousandInFlightWithinHalfAMinute() {
        sim.provider = new SimulatedProvider(() -> sim.between(4_000, 6_000));
        sim.backlog(15_000, Job::small).run();
        assertThat(sim.answeredBetween(25_000, 30_000)).isGreaterThan(1_000);
    }

    @Test
    void instantAnswersKeepHundredsInFlightThroughStallsAndDrySpells() {
        sim.provider = new SimulatedProvider(() -> sim.now % 700 < 5 ? 300 : sim.between(0, 40));
        sim.networkMs = 1;
        for (int i = 0; i < 40_000; i++) {
            sim.add(Job.small().arrivingAt(i < 20_000 ? 0 : 3_000 + i / 1_000 * 150));
        }
        for (long time = 800; time < 9_000; time += 100) {
            sim.at(time, () -> assertThat(concurrencyLimit()).isBetween(256, 1_024));
        }
        assertThat(sim.run().now).isLessThan(9_500);
    }

    @Test
    void concurrencyFollowsAnswersThatGrowLonger() {
        sim.provider = new SimulatedProvider(() -> (sim.now < 30_000 ? 1 : 10) * sim.between(300, 500)).queueing(32);
        sim.backlog(8_000, Job::small).run();
        assertThat(sim.answeredBetween(200_000, 600_000)).isGreaterThan(400 * 8 * 95 / 100);
    }

    @Test
    void requestsThatDieInAQueueBehindGenerousHeadersCutConcurrency() {
        Scenario.openAi(sim, 10_000, 50_000_000, 1).queueing(4).timeoutMs = 60_000;
        sim.backlog(3_000, Job::small).run();
        assertThat(sim.failed).isZero();
        assertThat(concurrencyLimit()).isBetween(4, 400);
    }

    @ParameterizedTest
    @ValueSource(strings = {"at once", "no limit", "announced", "silent"})
    void theRateRecoversWithinSecondsOfTwentyRefusalsInARow(String when) {
        long from = when.equals("at once") ? 0 : 30_000;
        var refusals = new AtomicInteger();
        var lastAt = new AtomicLong();
        switch (when) {
            case "silent" -> Scenario.usual(sim).requests(new Fixed(50, 1000), Shown.NOT);
            case "no limit" -> Scenario.usual(sim).queueing(25);
            default -> Scenario.openAi(sim, 3000, 50_000_000, 0.02);
        }
        sim.provider.failing((job, now) -> {
            if (now < from || refusals.incrementAndGet() > 20) {
                return null;
            }
            lastAt.set(now);
            return Kind.RATE_LIMITED;
        });
        sim.backlog(3_000, Job::small).run();
        assertThat(sim.failed).isZero();
        assertThat(lastAt.get() - from).isLessThan(6_000);
        assertThat(sim.answeredBetween(lastAt.get() + 4_000, lastAt.get() + 9_000))
                .isGreaterThan(5 * 42);
    }

    @Test
    void aSilentLimitThatIsLiftedIsSoonLeftBehind() {
        var limit = new Fixed(20, 1000);
        Scenario.usual(sim).failing((job, now) -> {
            boolean refused = now < 60_000 && limit.remaining(now) < 1;
            limit.spend(1, now);
            return refused ? Kind.RATE_LIMITED : null;
        });
        assertThat(sim.backlog(10_000, Job::small).run().now).isLessThan(120_000);
    }

    @ParameterizedTest
    @CsvSource({"announced,100", "configured,130", "silent,400"})
    void behindABacklogALiveCallWaitsForTheNextSlotOnly(String limit, long mostMs) {
        switch (limit) {
            case "announced" -> Scenario.openAi(sim, 600, 50_000_000, 0.02);
            case "silent" -> Scenario.usual(sim).requests(new Fixed(10, 1000), Shown.NOT);
            default -> {
                Scenario.usual(sim);
                sim.governor = new Governor("p", new Ceilings(600, 0, 0, 1));
            }
        }
        for (int i = 0; i < 50; i++) {
            sim.add(Job.small().live().arrivingAt(10_000 + 3_217L * i));
        }
        sim.backlog(2_000, Job::small).run();
        assertThat(sim.jobs.subList(0, 50))
                .allSatisfy(job -> assertThat(job.firstSentAt - job.arrivesAt).isLessThanOrEqualTo(mostMs));
    }
}
