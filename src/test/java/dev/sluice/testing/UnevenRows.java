package dev.sluice.testing;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded texts of uneven length, and what a simulated model makes of them. */
public final class UnevenRows {
    /** How many words a text has. */
    public enum Lengths {
        UNIFORM,
        LOG_NORMAL,
        /** One in ten is thirty times as long. */
        TWO_KINDS,
        /** Log-normal, with the shortest rows first. */
        SORTED;

        public List<Integer> draw(Random random, int rows) {
            Stream<Integer> words = Stream.generate(() -> 5
                            + (int)
                                    switch (this) {
                                        case UNIFORM -> 400 * random.nextDouble();
                                        case LOG_NORMAL, SORTED -> 80 * Math.exp(random.nextGaussian());
                                        case TWO_KINDS ->
                                            (random.nextInt(10) == 0 ? 900 : 30) * (0.5 + random.nextDouble());
                                    })
                    .limit(rows);
            return (this == SORTED ? words.sorted() : words).toList();
        }
    }

    /** How long an answer is, before a scatter of 30% either way. */
    public enum Answers {
        LABEL(4, 0),
        SUMMARY(60, 0.1),
        TRANSLATION(0, 1.4);

        private final double fixed;
        private final double perWord;

        Answers(double fixed, double perWord) {
            this.fixed = fixed;
            this.perWord = perWord;
        }

        public long tokens(int words, Random random) {
            return Math.round((fixed + perWord * words) * (0.7 + 0.6 * random.nextDouble()));
        }
    }

    private UnevenRows() {}

    /** The model's own count, which is not Sluice's estimate. */
    public static long inputTokens(int words) {
        return 11 + Math.round(1.7 * words);
    }

    public static String text(int words, Random random) {
        return Stream.generate(() -> "abcdefgh".substring(0, 1 + random.nextInt(8)))
                .limit(words)
                .collect(Collectors.joining(" "));
    }
}
