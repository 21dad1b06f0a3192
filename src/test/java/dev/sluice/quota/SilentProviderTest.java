package dev.sluice.quota;

import static dev.sluice.quota.SimulatedProvider.Shown.NOT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.quota.SimulatedLimit.Even;
import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import java.util.function.LongFunction;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Races the governor against providers that announce nothing. {@code -Dseeds=40} draws more of them. */
class SilentProviderTest {
    private static final long[] SEEDS =
            LongStream.range(0, Integer.getInteger("seeds", 3)).toArray();

    private static void assertRace(Simulation sim, double pace, double refused) {
        assertThat(sim.failed).as("failed: %s", sim.drawn).isZero();
        assertThat(sim.pace()).as("pace: %s", sim.drawn).isBetween(pace, 1.06);
        assertThat(sim.refusedPart()).as("refused: %s", sim.drawn).isLessThanOrEqualTo(refused);
    }

    /** The median must meet the target, and each race the floor. It prints the figures of docs/performance.md. */
    private static void assertRaces(String name, LongFunction<Simulation> race, double target, double floor) {
        double[] paces = LongStream.of(SEEDS)
                .mapToObj(race)
                .mapToDouble(sim -> {
                    assertRace(sim, floor, 0.03);
                    return sim.pace();
                })
                .sorted()
                .toArray();
        double median = paces[paces.length / 2];
        System.out.printf(
                "%s: median pace %.3f, least %.3f, %d of %d at %.2f%n",
                name,
                median,
                paces[0],
                DoubleStream.of(paces).filter(pace -> pace >= target).count(),
                paces.length,
                target);
        assertThat(median).isGreaterThanOrEqualTo(target);
    }

    @ParameterizedTest
    @EnumSource
    void aLimitIsFilledWithFewRefusals(SilentProvider provider) {
        assertRaces(provider + ", quick answers", provider::run, 0.95, 0.85);
    }

    @ParameterizedTest
    @EnumSource(names = {"FIXED_WINDOW", "SLIDING_WINDOW", "BUCKET"})
    void answersThatTakeAMinuteSoonFillALimit(SilentProvider provider) {
        assertRaces(provider + ", slow answers", provider::runWithSlowAnswers, 0.85, 0.8);
    }

    @Test
    void aLocalServerIsKeptBusyWithAShortQueueAndNoTimeOut() {
        for (long seed = 0; seed < 10L * SEEDS.length; seed++) {
            Simulation sim = SilentProvider.runLocalServer(seed);
            assertRace(sim, 0.95, 0);
            assertThat(sim.provider.peakInFlight)
                    .as(sim.drawn)
                    .isLessThanOrEqualTo(15 * Math.max(4, sim.provider.slots));
        }
    }

    @Test
    void aBucketThatIsRaisedIsFilledWithinFortySeconds() {
        for (long seed = 0; seed < 4L * SEEDS.length; seed++) {
            assertThat(SilentProvider.partUsedAfterARise(seed))
                    .as("seed %d", seed)
                    .isGreaterThan(0.9);
        }
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void aLimitIsReportedInItsOwnUnitAndSurvivesARestart(boolean tokens, boolean window) {
        var sim = new Simulation(1);
        long perMinute = tokens ? 900_000 : 600;
        SimulatedLimit limit = window ? new Fixed(perMinute / 6, 10_000) : new Even(perMinute / 6, 10_000, 1);
        if (tokens) {
            Scenario.usual(sim).tokens(limit, NOT, job -> job.usage.total());
        } else {
            Scenario.usual(sim).requests(limit, NOT);
        }
        sim.backlog(4_000, Scenario.mixedSizes(sim, 1)).run();

        long now = Simulation.EPOCH + sim.now;
        var restored = new Governor("p", Desk.NO_CEILINGS);
        restored.restore(sim.governor.save(), now);
        ModelReport.Limit learned = sim.governor.report(now).get(0).limits().get(0);
        assertThat(learned.unit()).isEqualTo(tokens ? Meter.Unit.TOKENS : Meter.Unit.REQUESTS);
        assertThat((double) learned.limit() / perMinute).isBetween(0.93, 1.07);
        assertThat(restored.report(now).get(0).limits()).containsExactly(learned);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLimitOnTokensHoldsWhenRequestsBecomeTenTimesAsLarge(boolean window) {
        var sim = new Simulation(2);
        SimulatedLimit limit = window ? new Fixed(300_000, 10_000) : new Even(300_000, 10_000, 1);
        Scenario.usual(sim).tokens(limit, NOT, job -> job.usage.total());
        sim.backlog(4_000, Scenario.mixedSizes(sim, 1));
        sim.backlog(1_000, () -> new Job(14_000, 256, 14_000, 16));
        assertRace(sim.run(), 0.95, 0.03);
    }
}
