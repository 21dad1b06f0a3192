package dev.sluice.job.table.numfmt;

import static java.math.RoundingMode.HALF_UP;

import dev.sluice.job.table.numfmt.FormatToken.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A section of a format code that shows a number: {@code #,##0.00}, {@code 000-0000}, {@code 0%}, {@code 0.0E+00}. */
final class NumberPattern {
    private static final int MOST_PLAIN_ZEROS = 20;

    private final List<FormatToken> tokens = new ArrayList<>();
    private final @Nullable FractionPattern fraction;
    private final int point;
    private final int exponent;
    private final int decimals;
    private boolean grouped;
    private int powerOfTen;

    NumberPattern(List<FormatToken> section) {
        for (int i = 0; i < section.size(); i++) {
            FormatToken token = section.get(i);
            boolean afterDigit =
                    !tokens.isEmpty() && tokens.get(tokens.size() - 1).isDigit();
            if (!token.isSign(',') || !afterDigit) {
                tokens.add(token);
                powerOfTen += token.isSign('%') ? 2 : 0;
            } else if (i + 1 < section.size() && section.get(i + 1).isDigit()) {
                grouped = true;
            } else {
                powerOfTen -= 3;
            }
        }
        this.fraction = FractionPattern.of(tokens);
        this.exponent = indexOf(token -> token.kind() == Kind.EXPONENT);
        this.point = digitsIn(tokens) == 0 ? exponent : Math.min(exponent, indexOf(token -> token.isSign('.')));
        this.decimals = digitsIn(tokens.subList(point, exponent));
    }

    /** All of a number's digits. A spreadsheet shows as many as fit the column, which would spoil long ids. */
    static String general(BigDecimal number) {
        BigDecimal bare = number.stripTrailingZeros();
        return Math.abs(bare.precision() - bare.scale()) > MOST_PLAIN_ZEROS ? bare.toString() : bare.toPlainString();
    }

    /** Takes a number that is not negative. */
    String show(BigDecimal number) {
        if (tokens.size() == 1 && tokens.get(0).kind() == Kind.GENERAL) {
            return general(number);
        } else if (fraction != null) {
            return fraction.show(number);
        }
        BigDecimal scaled = number.scaleByPowerOfTen(powerOfTen);
        if (exponent == tokens.size()) {
            return fixed(scaled);
        }
        int step = Math.max(1, digitsIn(tokens.subList(0, point)));
        int power = powerOf(scaled, step);
        // Rounding may carry into one more digit.
        power = powerOf(scaled.setScale(decimals - power, HALF_UP), step);
        String mark = tokens.get(exponent).text();
        return fixed(scaled.scaleByPowerOfTen(-power))
                + mark.charAt(0)
                + (power < 0 ? "-" : mark.endsWith("+") ? "+" : "")
                + whole(tokens.subList(exponent + 1, tokens.size()), Integer.toString(Math.abs(power)), false);
    }

    private static int powerOf(BigDecimal number, int step) {
        return number.signum() == 0 ? 0 : Math.floorDiv(number.precision() - number.scale() - 1, step) * step;
    }

    private String fixed(BigDecimal number) {
        if (digitsIn(tokens) == 0) {
            var words = new StringBuilder();
            tokens.forEach(token -> words.append(token.kind() == Kind.GENERAL ? general(number) : token.text()));
            return words.toString();
        }
        String plain = number.setScale(decimals, HALF_UP).toPlainString();
        String wholeDigits = plain.substring(0, decimals == 0 ? plain.length() : plain.length() - decimals - 1);
        var shown = new StringBuilder(whole(tokens.subList(0, point), wholeDigits, grouped));
        int significant = plain.length();
        while (significant > 0 && plain.charAt(significant - 1) == '0') {
            significant--;
        }
        int next = plain.length() - decimals;
        boolean nothingAfterPoint = decimals > 0
                && significant <= next
                && tokens.subList(point, exponent).stream()
                        .noneMatch(token -> token.isDigit() && token.text().equals("0"));
        for (FormatToken token : tokens.subList(point, exponent)) {
            if (token.isDigit()) {
                shown.append(next < significant ? plain.substring(next, next + 1) : padding(token));
                next++;
            } else if (!token.isSign('.') || !nothingAfterPoint) {
                shown.append(token.text());
            }
        }
        return shown.toString();
    }

    /** Fills the places from the right. The first takes all the digits that are left. */
    static String whole(List<FormatToken> places, String number, boolean grouped) {
        int left = number.equals("0") ? 0 : number.length();
        int placesLeft = digitsIn(places);
        var shown = new StringBuilder(placesLeft == 0 ? number.substring(0, left) : "");
        int written = 0;
        for (int i = places.size() - 1; i >= 0; i--) {
            FormatToken token = places.get(i);
            if (!token.isDigit()) {
                shown.insert(0, token.text());
                continue;
            }
            placesLeft--;
            do {
                String digit = left > 0 ? String.valueOf(number.charAt(--left)) : padding(token);
                if (grouped && !digit.isBlank() && written++ % 3 == 0 && written > 1) {
                    shown.insert(0, ',');
                }
                shown.insert(0, digit);
            } while (placesLeft == 0 && left > 0);
        }
        return shown.toString();
    }

    private static String padding(FormatToken place) {
        return place.text().equals("0") ? "0" : "";
    }

    static int digitsIn(List<FormatToken> tokens) {
        int digits = 0;
        for (FormatToken token : tokens) {
            digits += token.isDigit() ? 1 : 0;
        }
        return digits;
    }

    private int indexOf(Predicate<FormatToken> wanted) {
        return (int) tokens.stream().takeWhile(wanted.negate()).count();
    }
}
