package dev.sluice.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/**
 * Crashes Sluice at seeded boundaries of its commits, in runs of up to 50 crashes with a seed each. {@code
 * -Dfaults=10000} makes it long, and {@code -Dfaults=50 -Dfaults.seed=7} plays the run of that seed again.
 */
class CrashSimulationTest {
    private static final int CRASHES_IN_A_RUN = 50;
    private static final int STOPS = 60;

    private final long firstSeed = Long.getLong("faults.seed", 1);

    @Test
    void everyGuaranteeHoldsThroughCrashes() {
        Map<String, Long> total = new TreeMap<>();
        List<String> broken = new ArrayList<>();
        int crashes = Integer.getInteger("faults", 200);
        for (int done = 0; done < crashes; done += CRASHES_IN_A_RUN) {
            long seed = firstSeed + done / CRASHES_IN_A_RUN;
            History history = play(seed, CRASHES_IN_A_RUN);
            Checker.check(history).forEach(report -> broken.add("seed " + seed + ", " + report));
            Summary.of(history).forEach((what, count) -> total.merge(what, count, Long::sum));
        }
        System.out.println(crashes + " crashes from seed " + firstSeed + ": " + total);
        assertThat(broken).as("broken invariants").isEmpty();
        assertThat(total)
                .as("what was put to the test")
                .containsKeys(
                        "completed chat",
                        "completed embeddings",
                        "completed digest",
                        "completed pipeline",
                        "completed row")
                .doesNotContainValue(0L);
    }

    @Test
    void stoppingInGoodOrderThrowsNoAnswerAway() {
        assertThat(Checker.check(play(firstSeed, random -> Collections.nCopies(STOPS, Fault.TERMINATE))))
                .isEmpty();
    }

    @Test
    void aSeedGivesTheSameHistoryEveryTime() {
        assertThat(play(firstSeed, 10)).isEqualTo(play(firstSeed, 10));
    }

    static History play(long seed, int crashes) {
        return play(seed, random -> Fault.crashes(crashes, random));
    }

    private static History play(long seed, Function<Random, List<Fault>> plan) {
        var random = new Random(seed);
        try (var simulation = new Simulation(random.nextLong())) {
            return Trial.run(simulation, plan.apply(random), random);
        } catch (RuntimeException | AssertionError failure) {
            throw new AssertionError("The run of seed " + seed + " did not end", failure);
        }
    }
}
