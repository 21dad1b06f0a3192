package dev.sluice.pipeline.estimate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Usage;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.testing.UnevenRows;
import dev.sluice.testing.UnevenRows.Answers;
import dev.sluice.testing.UnevenRows.Lengths;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RequestHabitsTest {
    private static final int SEEDS = 200;
    private static final int ROWS = 500;
    private static final int TRIAL = 20;
    private static final int INSTRUCTION_WORDS = 25;

    static Stream<Arguments> workloads() {
        return Stream.of(Lengths.values())
                .flatMap(lengths -> Stream.of(Answers.values()).map(answers -> Arguments.of(lengths, answers)));
    }

    @ParameterizedTest
    @MethodSource("workloads")
    void twentyRowsTellTheCostOfTheRest(Lengths lengths, Answers answers) {
        double[] errors = IntStream.range(0, SEEDS)
                .mapToDouble(seed -> errorOf(lengths, answers, new Random(seed)))
                .sorted()
                .toArray();
        // The 20 shortest rows of a table can only hint at the rest.
        if (lengths == Lengths.SORTED) {
            assertThat(errors[SEEDS / 2]).as("the median error").isLessThan(0.25);
        } else {
            assertThat(errors[SEEDS * 98 / 100])
                    .as("the 98th percentile of the errors")
                    .isLessThan(0.2);
        }
    }

    /** With output at four times the price of input. */
    private static double errorOf(Lengths lengths, Answers answers, Random random) {
        var habits = new RequestHabits();
        double real = 0;
        double likely = 0;
        List<Integer> rows = lengths.draw(random, ROWS);
        for (int row = 0; row < ROWS; row++) {
            int words = rows.get(row);
            // The words' lengths vary, and Sluice's estimate with them.
            double estimate = (5.5 * (words + INSTRUCTION_WORDS) + 2.3 * Math.sqrt(words) * random.nextGaussian()) / 4;
            var usage = new Usage(UnevenRows.inputTokens(words + INSTRUCTION_WORDS), answers.tokens(words, random));
            if (row < TRIAL) {
                habits.learn(
                        estimate,
                        1,
                        List.of(new LedgerLines.Line(
                                "step", "p", "m", 0, 1, new Ledger.Ending("ok", 1, 200, usage, null, null), null)));
            } else {
                RequestHabits.Likely each = habits.likely(estimate, 0, Integer.MAX_VALUE);
                likely += each.input() + 4 * each.output();
                real += (double) (usage.inputTokens() + 4 * usage.outputTokens());
            }
        }
        return Math.abs(likely / real - 1);
    }
}
