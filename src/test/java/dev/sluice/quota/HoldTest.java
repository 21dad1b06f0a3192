package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Waiting.Reason;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class HoldTest {
    private final Desk desk = new Desk();

    private void startOutage() {
        assertThat(Stream.generate(() -> desk.call(Kind.UNAVAILABLE)).limit(5))
                .containsExactly(Blame.TASK, Blame.TASK, Blame.TASK, Blame.TASK, Blame.FREE);
        assertThat(desk.report().hold()).as("before a probe has failed").isNull();
        assertThat(desk.await()).isZero();
        desk.call(Kind.UNAVAILABLE);
    }

    @Test
    void anOutageIsProbedEverMoreRarelyUntilAProbeIsAnswered() {
        startOutage();
        long began = desk.now;
        assertThat(desk.check().reason()).isEqualTo(Reason.OUTAGE);
        assertThat(desk.governor.probing("m")).isTrue();
        while (desk.now - began < 3_600_000) {
            long lasted = desk.now - began;
            assertThat(desk.await())
                    .isBetween(lasted > 1_200_000 ? 60_000L : 1_000, lasted < 100_000 ? 5_000L : 60_000);
            assertThat(desk.call(Kind.UNAVAILABLE)).isEqualTo(Blame.FREE);
        }
        desk.call(Kind.ANSWERED);
        assertThat(desk.check()).isNull();
        assertThat(desk.governor.probing("m")).isFalse();
        assertThat(desk.call(Kind.UNAVAILABLE)).isEqualTo(Blame.TASK);
    }

    @Test
    void probesGoOneAtATimeUnlessOneHangsOrIsNeverSent() {
        startOutage();
        desk.await();
        desk.governor.take("m", Desk.SMALL, 1, false, desk.now).refund();
        assertThat(desk.check()).isNull();
        desk.send();
        assertThat(desk.await()).isEqualTo(15_000);
    }

    @Test
    void whatWasInFlightWhenTheOutageBeganNeitherEndsItNorPaysForIt() {
        desk.call(Kind.ANSWERED);
        GovernorPermit answered = desk.send();
        GovernorPermit failed = desk.send();
        startOutage();
        answered.settle(Desk.answer(), desk.now);
        assertThat(desk.check().reason()).isEqualTo(Reason.OUTAGE);
        desk.call(Kind.ANSWERED);
        assertThat(failed.settle(Observation.of(Kind.UNAVAILABLE), desk.now)).isEqualTo(Blame.FREE);
        assertThat(desk.check()).isNull();
    }

    @Test
    void scatteredErrorsAmongSlowAnswersAreNoOutage() {
        var sim = new Simulation(1);
        Scenario.openAi(sim, 6000, 50_000_000, 0.02)
                        .failing((job, now) ->
                                job.attempts == 1 && sim.random.nextInt(20) == 0 ? Kind.UNAVAILABLE : null)
                        .latency =
                () -> sim.between(4000, 6000);
        sim.backlog(6000, Job::small).run();
        assertThat(sim.jobs).allMatch(job -> job.attemptCounts.freeRetries() == 0);
        assertThat(sim.pace()).isGreaterThan(0.95);
    }

    @Test
    void aBacklogOutlivesHoursOfOutage() {
        var sim = new Simulation(1);
        Scenario.usual(sim).failing((job, now) -> now > 3_000 && now < 6 * 3_600_000 ? Kind.UNAVAILABLE : null);
        assertThat(sim.backlog(500, Job::small).run().failed).isZero();
        assertThat(sim.now).isLessThan(6 * 3_600_000 + 90_000);
    }

    @ParameterizedTest
    @CsvSource({"BAD_KEY,BAD_KEY", "NO_CREDIT,NO_CREDIT"})
    void aKeyOrCreditHoldsEveryModelAtNoCost(Kind kind, Reason reason) {
        while (desk.governor.report(desk.now).stream().noneMatch(report -> report.hold() != null)) {
            assertThat(desk.call(kind)).isEqualTo(Blame.NOBODY);
        }
        assertThat(desk.governor.check("other", Desk.SMALL, false, desk.now).reason())
                .isEqualTo(reason);
        for (int probe = 0; probe < 3; probe++) {
            assertThat(desk.report().hold().reason()).isEqualTo(reason);
            assertThat(desk.await()).isEqualTo(30_000);
            assertThat(desk.call(kind)).isEqualTo(Blame.NOBODY);
        }
        desk.call(Kind.ANSWERED);
        assertThat(desk.governor.report(desk.now)).allMatch(report -> report.hold() == null);
        assertThat(desk.governor.probing("other")).isFalse();
    }

    @Test
    void aKeyThatLacksOneModelHoldsTheOthersOnlyOnce() {
        desk.call(Kind.BAD_KEY);
        desk.model = "other";
        desk.call(Kind.ANSWERED);
        for (int probe = 0; probe < 3; probe++) {
            desk.model = "m";
            desk.call(Kind.BAD_KEY);
            assertThat(desk.check().reason()).isEqualTo(Reason.BAD_KEY);
            desk.model = "other";
            assertThat(desk.check()).isNull();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"UNKNOWN_MODEL", "FORBIDDEN"})
    void aMistakeFailsTwoTasksAndKeepsTheRest(Kind kind) {
        var sim = new Simulation(1);
        Scenario.usual(sim).failing((job, now) -> now < 600_000 ? kind : null);
        sim.backlog(1000, Job::small).run();
        assertThat(sim.failed).isEqualTo(2);
        assertThat(sim.refused).isLessThan(30);
    }

    @Test
    void aHeldModelBlocksNoOtherAndNoLiveCall() {
        for (int i = 0; i < 4; i++) {
            desk.call(Kind.UNKNOWN_MODEL);
        }
        assertThat(desk.check().reason()).isEqualTo(Reason.UNKNOWN_MODEL);
        assertThat(desk.check().detail()).isEqualTo("p/m: the provider does not know this model");
        assertThat(desk.governor.check("other", Desk.SMALL, false, desk.now)).isNull();
        assertThat(desk.checkLive()).isNull();
        desk.governor.take("m", Desk.SMALL, 1, true, desk.now).settle(Desk.answer(), desk.now);
        assertThat(desk.check()).isNull();
    }

    @Test
    void moderatedPromptsAmongAnswersFailOneByOne() {
        for (int i = 0; i < 10; i++) {
            desk.call(Kind.ANSWERED);
            assertThat(desk.call(Kind.FORBIDDEN)).isEqualTo(Blame.TASK);
            assertThat(desk.call(Kind.FORBIDDEN)).isEqualTo(Blame.TASK);
        }
    }

    @Test
    void aHintPausesEveryRequestForAMinuteAtMost() {
        desk.call(Desk.refusal(2_500));
        assertThat(desk.checkLive().reason()).isEqualTo(Reason.RATE_LIMIT);
        assertThat(desk.await()).isEqualTo(2_500);
        desk.call(Desk.refusal(86_400_000));
        assertThat(desk.await()).isEqualTo(60_000);
    }

    @Test
    void aBacklogOutlivesHoursOfRefusalsWithShortHints() {
        for (int tasks : new int[] {2, 30, 500}) {
            var sim = new Simulation(tasks);
            Scenario.usual(sim).failing((job, now) -> now < 6 * 3_600_000 ? Kind.RATE_LIMITED : null).faultHintMs = 20;

            assertThat(sim.backlog(tasks, Job::small).run().failed).isZero();
            assertThat(sim.refused).isLessThan(1000);
            assertThat(sim.now).isLessThan(6 * 3_600_000 + 180_000);
        }
    }

    @Test
    void peekingTeachesNothing() {
        var desks = List.of(new Desk(), new Desk());
        var random = new Random(7);
        for (int request = 0; request < 2000; request++) {
            Observation observation = random.nextInt(8) == 0 ? Desk.refusal(-1) : Desk.answer();
            desks.get(0).governor.peek("m", Desk.SMALL, desks.get(0).now);
            desks.get(0).governor.peek("unused-" + request, Desk.SMALL, desks.get(0).now);
            int idleMs = random.nextInt(300);
            for (Desk each : desks) {
                each.now += idleMs;
                each.call(observation);
            }
        }

        assertThat(desks.get(0).now).isEqualTo(desks.get(1).now);
        assertThat(desks.get(0).governor.save()).isEqualTo(desks.get(1).governor.save());
    }

    @Test
    void savedNamesThatAreNoLongerKnownDoNotStopAStart() {
        desk.call(Desk.answer(Desk.perMinute(60, 59)));
        desk.call(Kind.BAD_KEY);
        String saved = new String(desk.governor.save(), StandardCharsets.UTF_8);
        String renamed = saved.replaceAll("\"[A-Z_]{3,}\"", "\"GONE\"");
        assertThat(renamed).isNotEqualTo(saved);

        desk.governor = new Governor("p", Desk.NO_CEILINGS);
        desk.governor.restore(renamed.getBytes(StandardCharsets.UTF_8), desk.now);

        assertThat(desk.check()).isNull();
        assertThat(desk.call(Kind.ANSWERED)).isEqualTo(Blame.NOBODY);
    }

    @Test
    void resumeEndsHoldsAndPauses() {
        desk.call(Desk.refusal(50_000));
        desk.model = "other";
        desk.call(Kind.NO_CREDIT);
        desk.governor.resume(desk.now);
        assertThat(desk.check()).isNull();
        desk.model = "m";
        assertThat(desk.check()).isNull();
    }

    @Test
    void aHoldOutlivesARestartAndIsProbedAtOnce() {
        desk.call(Kind.BAD_KEY);
        desk.restart(1_000);
        assertThat(desk.report().hold().reason()).isEqualTo(Reason.BAD_KEY);
        assertThat(desk.check()).isNull();
        desk.send();
        assertThat(desk.check().reason()).isEqualTo(Reason.BAD_KEY);
    }
}
