package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GovernorTest {
    private final Desk desk = new Desk();

    @ParameterizedTest
    @CsvSource({
        "REQUESTS, 10000, 9999, 8640, 86400000",
        "TOKENS, 200000, 199971, 8, 60000",
        "REQUESTS, 1000, 999, 86400, 86400000",
        "TOKENS, 8000, 7923, 577, 60000",
        "REQUESTS, 60, 59, 1000, 60000",
        "REQUESTS, 10, 5, 500, 1000"
    })
    void theWindowFollowsFromOneAnswer(Meter.Unit unit, long limit, long remaining, long resetMs, long windowMs) {
        desk.call(Desk.answer(new Meter("x", unit, limit, remaining, resetMs, Meter.UNSTATED)));
        assertThat(desk.report().limits())
                .containsExactly(new ModelReport.Limit("x", unit, limit, windowMs, ModelReport.Source.HEADERS));
    }

    @Test
    void saysWhichLimitBindsAndUntilWhen() {
        desk.call(Desk.answer(new Meter("tokens", Meter.Unit.TOKENS, 6_000, 0, 60_000, Meter.UNSTATED)));
        Waiting wait = desk.check();
        assertThat(wait.reason()).isEqualTo(Waiting.Reason.RATE_LIMIT);
        assertThat(wait.detail()).isEqualTo("p/m: tokens per minute");
        assertThat(wait.until() - desk.now).isBetween(2_000L, 2_700L);
    }

    @Test
    void aRequestAboveTheLimitGoesOnceTheBucketIsFull() {
        desk.call(Desk.answer(new Meter("tokens", Meter.Unit.TOKENS, 6_000, 3_000, 30_000, Meter.UNSTATED)));
        var huge = new TokenDemand(1_000_000, 0);
        long until = desk.governor.check("m", huge, false, desk.now).until();
        assertThat(until - desk.now).isBetween(29_000L, 30_000L);
        assertThat(desk.governor.check("m", huge, false, until)).isNull();
    }

    @Test
    void theHeadersOfAStreamCountBeforeItEnds() {
        desk.send().headers(List.of(Desk.perMinute(6, 0)), desk.now);
        assertThat(desk.checkLive().until() - desk.now).isBetween(10_000L, 11_000L);
    }

    @Test
    void headersThatNeverChangeDoNotSlowAnything() {
        var placeholder = new Meter("tokens", Meter.Unit.TOKENS, 150_000, 149_984, 360_000, Meter.UNSTATED);
        for (int i = 0; i < 2_000; i++) {
            desk.call(Desk.answer(Desk.perMinute(10_000, 9_999), placeholder));
        }
        assertThat(desk.now - Simulation.EPOCH).isLessThan(2_000 * 11);
    }

    @Test
    void aLimitThatIsNoLongerAnnouncedIsForgotten() {
        desk.call(Desk.answer(Desk.perMinute(600, 300)));
        for (int i = 0; i < 30; i++) {
            desk.call(Kind.ANSWERED);
        }
        assertThat(desk.report().limits()).isEmpty();
    }

    @Test
    void reportsWhatItLearnedAndCounted() {
        var sim = new Simulation(1);
        Scenario.openAi(sim, 1200, 50_000_000, 0.02);
        sim.backlog(1200, Job::small).run();
        ModelReport report = sim.governor.report(Simulation.EPOCH + sim.now).get(0);
        assertThat(report.shareInUse()).isGreaterThan(0.9);
        assertThat(List.of(report.requests(), report.tokens(), report.refusals()))
                .containsExactly(1200L, 1200 * 116L, 0L);
        assertThat(report.inFlight()).isZero();
        assertThat(report.limits()).anyMatch(limit -> limit.limit() == 1200 && limit.windowMs() == 60_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tokens", "silent", "DeepSeek: requests at once", "Azure: a token counter that resets"})
    void whatWasLearnedSurvivesARestart(String scenario) {
        Simulation sim = Scenario.named(scenario).run(0);
        long now = Simulation.EPOCH + sim.now;
        var restored = new Governor("p", Desk.NO_CEILINGS);
        restored.restore(sim.governor.save(), now);
        ModelReport before = sim.governor.report(now).get(0);
        assertThat(restored.report(now).get(0).limits()).isEqualTo(before.limits());
        assertThat(restored.report(now).get(0).concurrencyLimit())
                .isBetween(before.concurrencyLimit() / 2, before.concurrencyLimit());
    }

    @Test
    void aRestartGrantsNoBurst() {
        desk.call(Desk.answer(Desk.perMinute(60, 59)));
        desk.restart(1_000);
        long restartedAt = desk.now;
        for (int i = 0; i < 8; i++) {
            desk.send();
        }
        assertThat(desk.now - restartedAt).isBetween(6_000L, 8_000L);
    }

    @Test
    void aRestartKeepsAPause() {
        desk.call(Desk.refusal(20_000));
        desk.restart(5_000);
        assertThat(desk.await()).isEqualTo(15_000);
    }

    @Test
    void aClockSetBackLengthensNoWait() {
        desk.call(Desk.refusal(5_000));
        desk.now -= 3_600_000;
        assertThat(desk.await()).isEqualTo(5_000);
    }

    @Test
    void namesThatWereNeverAnsweredAreForgottenFirst() {
        desk.call(Desk.answer(Desk.perMinute(60, 59)));
        for (int i = 0; i < 5_000; i++) {
            desk.model = "typo-" + i;
            desk.call(Kind.UNKNOWN_MODEL);
        }
        assertThat(desk.governor.report(desk.now))
                .hasSizeLessThanOrEqualTo(1_000)
                .anyMatch(report -> report.model().equals("m"));
    }

    @Test
    void anObservationSurvivesItsJourney() {
        var full = new Observation(Kind.RATE_LIMITED, List.of(Desk.perMinute(60, 3)), 1_500, new Usage(7, 9));
        for (Observation observation : List.of(full, Observation.of(Kind.ABANDONED))) {
            assertThat(Observation.fromTree(observation.toTree())).isEqualTo(observation);
        }
    }

    /** Whatever a provider says, and in whatever order, an idle model is never made to wait for a settle or for long. */
    @Test
    void noAnswersCanWedgeIt() {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            var wild = new Desk();
            List<GovernorPermit> open = new ArrayList<>();
            for (int step = 0; step < 400; step++) {
                Waiting wait = wild.check();
                if (wait == null) {
                    var demand = new TokenDemand(random.nextInt(1 << random.nextInt(31)), random.nextInt(5_000) - 1);
                    open.add(wild.governor.take("m", demand, random.nextInt(30), random.nextInt(9) == 0, wild.now));
                } else {
                    assertThat(wait.until()).as("seed %d", seed).isGreaterThan(wild.now);
                    if (open.isEmpty()) {
                        assertThat(wait.until() - wild.now).as("seed %d", seed).isLessThanOrEqualTo(3_600_000);
                        wild.now = wait.until();
                    }
                }
                wild.now += random.nextInt(1 << random.nextInt(14));
                if (!open.isEmpty() && random.nextBoolean()) {
                    open.remove(random.nextInt(open.size())).settle(anyObservation(random), wild.now);
                } else if (open.isEmpty() && random.nextInt(20) == 0) {
                    wild.restart(random.nextInt(10_000));
                }
            }
            assertThat(wild.governor.report(wild.now))
                    .allSatisfy(report -> assertThat(report.shareInUse()).isBetween(0.0, 1.0));
        }
    }

    private static Observation anyObservation(Random random) {
        Kind kind = random.nextInt(4) == 0
                ? List.of(Kind.values()).get(random.nextInt(Kind.values().length))
                : random.nextInt(3) == 0 ? Kind.RATE_LIMITED : Kind.ANSWERED;
        Meter.Unit unit = random.nextBoolean() ? Meter.Unit.REQUESTS : Meter.Unit.TOKENS;
        long limit = 1L << (10 * random.nextInt(4));
        long reset = random.nextInt(1 << random.nextInt(31)) - 1L;
        var meter = new Meter(unit.name(), unit, limit, random.nextLong(limit + 1), reset, Meter.UNSTATED);
        var usage = new Usage(random.nextInt(1 << random.nextInt(31)), random.nextInt(1_000));
        return new Observation(kind, random.nextBoolean() ? List.of(meter) : List.of(), random.nextInt(3) - 1, usage);
    }
}
