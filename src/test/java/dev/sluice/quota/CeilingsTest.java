package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.SimulatedProvider.Shown;
import dev.sluice.quota.Simulation.Arrival;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.quota.facts.Meter;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CeilingsTest {
    static LongStream seeds() {
        return LongStream.range(0, 8);
    }

    private static long busiestMinute(List<Arrival> arrivals, ToLongFunction<Job> amount) {
        long most = 0;
        long sum = 0;
        int oldest = 0;
        for (Arrival arrival : arrivals) {
            sum += amount.applyAsLong(arrival.job());
            while (arrivals.get(oldest).at() <= arrival.at() - 60_000) {
                sum -= amount.applyAsLong(arrivals.get(oldest++).job());
            }
            most = Math.max(most, sum);
        }
        return most;
    }

    /** A provider whose headers allow far more, a slow store, a slow network, and bursts of live calls. */
    private static Simulation onABadDay(long seed) {
        var sim = new Simulation(seed);
        Scenario.openAi(sim, 100_000, 500_000_000, 1);
        sim.commitMs = 600;
        sim.networkMs = 400;
        for (int i = 0; i < 60; i++) {
            sim.add(Job.small().live().arrivingAt(50_000L * (i % 3)));
        }
        return sim;
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noRollingMinuteHoldsMoreRequestsThanRpm(long seed) {
        Simulation sim = onABadDay(seed);
        int rpm = (int) sim.between(5, 600);
        sim.governor = new Governor("p", new Ceilings(rpm, 0, 0, 1));
        sim.backlog(5 * rpm, Job::small).run();
        assertThat(busiestMinute(sim.arrivals, job -> 1)).isLessThanOrEqualTo(rpm);
        assertThat(sim.now).isLessThan(63_000L * sim.jobs.size() / rpm + 5_000);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noRollingMinuteHoldsMoreTokensThanTpmByAnyCount(long seed) {
        Simulation sim = onABadDay(seed);
        long tpm = sim.between(100_000, 400_000);
        sim.governor = new Governor("p", new Ceilings(0, tpm, 0, 1));
        sim.backlog(800, Scenario.mixedSizes(sim, 1 + (int) seed % 3)).run();
        assertThat(busiestMinute(sim.arrivals, job -> job.usage.total())).isBetween(tpm * 8 / 10, tpm);
        assertThat(busiestMinute(sim.arrivals, job -> Math.max(job.usage.inputTokens(), job.demand.outputCap())))
                .isLessThanOrEqualTo(tpm);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void maxConcurrencyIsReachedAndNeverPassed(long seed) {
        Simulation sim = onABadDay(seed);
        int most = (int) sim.between(1, 100);
        sim.governor = new Governor("p", new Ceilings(0, 0, most, 1));
        assertThat(sim.backlog(500, Job::small).run().peakInFlight).isEqualTo(most);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theBacklogKeepsToItsShareOfAnAnnouncedQuota(long seed) {
        var sim = new Simulation(seed);
        double share = 0.1 + 0.8 * sim.random.nextDouble();
        Scenario.openAi(sim, 1200, 50_000_000, 1);
        sim.governor = new Governor("p", new Ceilings(0, 0, 0, share));
        sim.backlog((int) (3600 * share), Job::small).run();
        assertThat((double) busiestMinute(sim.arrivals, job -> 1)).isBetween(1170 * share, 1200 * share + 8);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theBacklogKeepsToItsShareOfASilentQuotaOnceItIsFound(long seed) {
        var sim = new Simulation(seed);
        Scenario.usual(sim).requests(new Fixed(40, 1000), Shown.NOT);
        sim.governor = new Governor("p", new Ceilings(0, 0, 0, 0.5));
        sim.backlog(4000, Job::small).run();
        // The share is less exact where the window passes for a limit on requests at once.
        boolean window = sim.governor.report(Simulation.EPOCH + sim.now).get(0).limits().stream()
                .anyMatch(limit -> limit.unit() == Meter.Unit.REQUESTS);
        assertThat(sim.answeredBetween(60_000, 120_000)).isBetween(1130L, window ? 1230L : 1440L);
    }

    @Test
    void liveCallsAreNotBoundByTheShare() {
        var desk = new Desk(new Ceilings(0, 0, 0, 0.1));
        desk.call(Desk.answer(Desk.perMinute(60, 59)));
        desk.call(Desk.answer(Desk.perMinute(60, 58)));
        assertThat(desk.check().until()).isGreaterThan(desk.now + 9_000);
        assertThat(desk.checkLive()).isNull();
    }

    @Test
    void ceilingsSpanModelsAndRestarts() {
        var desk = new Desk(new Ceilings(3, 0, 0, 1));
        desk.governor.recall(desk.now - 20_000, 0);
        desk.governor.recall(desk.now - 10_000, 0);
        desk.call(Desk.answer());
        desk.model = "other";
        assertThat(desk.checkLive().detail()).isEqualTo("p: the configured requests per minute");
        assertThat(desk.await()).isBetween(39_000L, 42_000L);
    }

    @Test
    void aRefundedPermitCostsNothing() {
        var desk = new Desk(new Ceilings(1, 200, 1, 1));
        for (int i = 0; i < 5; i++) {
            assertThat(desk.check()).isNull();
            desk.governor.take("m", Desk.SMALL, i, false, desk.now).refund();
        }
    }

    @Test
    void aRequestLargerThanTpmGetsAMinuteToItself() {
        var desk = new Desk(new Ceilings(0, 1_000, 0, 1));
        var huge = new TokenDemand(5_000, 0);
        desk.call(Desk.answer());
        assertThat(desk.governor.check("m", huge, false, desk.now)).isNotNull();
        assertThat(desk.governor.check("m", huge, false, desk.now + 61_000)).isNull();
    }

    @Test
    void anAdoptedRequestTakesASlotAndNothingElse() {
        var desk = new Desk(new Ceilings(1, 0, 1, 1));
        GovernorPermit adopted = desk.governor.adopt("other", desk.now);
        assertThat(desk.check().until()).isEqualTo(Waiting.INDEFINITELY);
        adopted.refund();
        assertThat(desk.check()).isNull();
    }
}
