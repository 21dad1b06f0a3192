package dev.sluice.job.table.numfmt;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A section of a format code that shows a fraction: {@code # ?/?}, or {@code ?/8}.
 *
 * @param before all that stands before the numerator, with the places of the whole part if there is one
 * @param denominator the only one if {@code fixed}, and otherwise the largest
 */
record FractionPattern(List<FormatToken> before, int denominator, boolean fixed, String after) {
    private static final int MOST_PLACES = 3;

    /** Null if the section shows none. */
    static @Nullable FractionPattern of(List<FormatToken> tokens) {
        int slash = (int) tokens.stream().takeWhile(token -> !token.isSign('/')).count();
        int start = slash;
        while (start > 0 && tokens.get(start - 1).isDigit()) {
            start--;
        }
        int end = slash + 1;
        while (end < tokens.size() && tokens.get(end).text().matches("[\\d#?]")) {
            end++;
        }
        if (start == slash || end == slash + 1) {
            return null;
        }
        String places = textOf(tokens.subList(slash + 1, end));
        boolean fixed = places.matches("[1-9]\\d{0,6}");
        int denominator = Integer.parseInt(fixed ? places : "9".repeat(Math.min(MOST_PLACES, places.length())));
        return new FractionPattern(
                tokens.subList(0, start), denominator, fixed, textOf(tokens.subList(end, tokens.size())));
    }

    String show(BigDecimal number) {
        BigInteger whole = number.toBigInteger();
        double rest = number.subtract(new BigDecimal(whole)).doubleValue();
        int below = fixed ? denominator : closestDenominator(rest);
        long above = Math.round(rest * below);
        if (NumberPattern.digitsIn(before) == 0) {
            return textOf(before) + whole.multiply(BigInteger.valueOf(below)).add(BigInteger.valueOf(above)) + "/"
                    + below + after;
        }
        whole = whole.add(BigInteger.valueOf(above / below));
        String shown = NumberPattern.whole(before, whole.toString(), false);
        if (above % below == 0) {
            return (whole.signum() == 0 ? "0" : shown.stripTrailing()) + after;
        }
        return shown + above + "/" + below + after;
    }

    private int closestDenominator(double rest) {
        int best = 1;
        for (int candidate = 2; candidate <= denominator; candidate++) {
            best = error(rest, candidate) < error(rest, best) - 1e-12 ? candidate : best;
        }
        return best;
    }

    private static double error(double rest, int denominator) {
        return Math.abs(rest - Math.rint(rest * denominator) / denominator);
    }

    private static String textOf(List<FormatToken> tokens) {
        return tokens.stream().map(FormatToken::text).collect(joining());
    }
}
