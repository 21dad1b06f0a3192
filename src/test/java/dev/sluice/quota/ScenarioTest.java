package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Races the governor against every simulated provider. {@code -Dseeds=40} tries more sizes and timings. */
class ScenarioTest {
    private static final int SEEDS = Integer.getInteger("seeds", 3);

    @ParameterizedTest
    @MethodSource("dev.sluice.quota.Scenario#all")
    void fillsTheQuotaWithFewRefusalsAndNoFailedTask(Scenario scenario) {
        for (int seed = 0; seed < SEEDS; seed++) {
            Simulation sim = scenario.run(seed);
            assertThat(sim.failed).as("failed, seed %d", seed).isZero();
            assertThat(sim.pace()).as("pace, seed %d", seed).isBetween(scenario.pace(), 1.06);
            assertThat(sim.refusedPart()).as("refused, seed %d", seed).isLessThanOrEqualTo(scenario.refused());
            assertThat(sim.neighbourRefused)
                    .as("neighbour, seed %d", seed)
                    .isLessThanOrEqualTo(sim.neighbourSent / 200);
        }
    }

    @Test
    void aServerWithAFewSlotsIsNotFlooded() {
        for (int seed = 0; seed < 10 * SEEDS; seed++) {
            assertThat(Scenario.named("local").run(seed).provider.peakInFlight).isLessThanOrEqualTo(64);
        }
    }
}
