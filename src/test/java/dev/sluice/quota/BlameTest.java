package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.dispatch.attempt.RetryPolicy;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BlameTest {
    private final Desk desk = new Desk();

    @ParameterizedTest
    @EnumSource(names = {"RATE_LIMITED", "UNAVAILABLE"})
    void loneTasksPayForEveryFailureAndDelayNobody(Kind kind) {
        for (long task = 1; task <= 3; task++) {
            for (long backOff : new long[] {1_000, 2_000, 4_000, 0}) {
                assertThat(desk.check()).isNull();
                assertThat(desk.call(task, Observation.of(kind))).isEqualTo(Blame.TASK);
                desk.now += backOff;
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"RATE_LIMITED", "UNAVAILABLE"})
    void answersASecondAwayExcuseNothing(Kind kind) {
        for (int attempt = 0; attempt < 4; attempt++) {
            assertThat(desk.check()).isNull();
            desk.call(Desk.answer(Desk.perMinute(60, 59)));
            desk.now += 900;
            assertThat(desk.check()).isNull();
            assertThat(desk.call(1, Observation.of(kind))).isEqualTo(Blame.TASK);
            desk.now += 900;
        }
    }

    @Test
    void aRefusalIsFreeBesideAnotherRequestOrJustAfterAnAnswer() {
        desk.call(Kind.ANSWERED);
        assertThat(desk.call(1, Desk.refusal(-1))).isEqualTo(Blame.FREE);
        desk.now += 5_000;
        desk.send();
        assertThat(desk.call(1, Desk.refusal(-1))).isEqualTo(Blame.FREE);
    }

    @Test
    void tasksThatAreRefusedInTurnExcuseEachOther() {
        assertThat(desk.call(1, Desk.refusal(-1))).isEqualTo(Blame.TASK);
        for (int turn = 0; turn < 6; turn++) {
            desk.now += 20_000;
            assertThat(desk.call(2 - turn % 2, Desk.refusal(-1))).isEqualTo(Blame.FREE);
        }
    }

    @Test
    void permitsThatAreGivenBackBetweenRefusalsTeachNoRate() {
        for (long task = 1; task <= 12; task++) {
            // As a digest does whose first request proves larger than was reserved.
            desk.await();
            desk.governor.take(desk.model, Desk.SMALL, task, false, desk.now).refund();
            desk.call(task, Desk.refusal(1_000));
        }

        assertThat(desk.report().limits()).isEmpty();
    }

    @Test
    void aTaskThatIsAlwaysRefusedDoesNotSlowABacklog() {
        var sim = new Simulation(1);
        Scenario.openAi(sim, 3000, 50_000_000, 0.02).failing((job, now) -> job.key == 100 ? Kind.RATE_LIMITED : null);
        sim.backlog(3000, Job::small).run();
        assertThat(sim.failed).isOne();
        assertThat(sim.jobs.get(100).attemptCounts.retries()).isEqualTo(3);
        assertThat(sim.jobs.get(100).attemptCounts.freeRetries()).isBetween(1, RetryPolicy.FREE_RETRIES);
        sim.arrivals.removeIf(arrival -> arrival.job().key == 100);
        assertThat(sim.pace()).as("of the others").isGreaterThan(0.99);
    }

    @Test
    void aRequestThatTheProviderRejectsIsTheTasksOwnAffair() {
        for (int i = 0; i < 20; i++) {
            assertThat(desk.call(Kind.REJECTED)).isEqualTo(Blame.TASK);
            assertThat(desk.check()).isNull();
        }
    }
}
