package dev.sluice.provider.wire;

import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import org.jspecify.annotations.Nullable;

/** Reads the many spellings of "in so long" and "at that time" that providers use. */
final class HeaderTimes {
    static final long NONE = -1;

    private static final double LONGEST_MS = 32 * 86_400_000.0;
    private static final double FIRST_EPOCH_SECOND = 1e9;
    private static final int LONGEST_TEXT = 40;

    private HeaderTimes() {}

    /** Milliseconds from now, given seconds, {@code 1m26.4s}, an epoch time or a date; {@link #NONE} for junk. */
    static long millisUntil(@Nullable String header, long now) {
        if (header == null || header.length() > LONGEST_TEXT) {
            return NONE;
        }
        String text = header.strip();
        if (text.indexOf(':') >= 0) {
            return untilDate(text, now);
        }
        double number = number(text);
        if (Double.isNaN(number)) {
            return duration(text);
        } else if (number < FIRST_EPOCH_SECOND) {
            return credible(1000 * number);
        }
        return until(number < 1000 * FIRST_EPOCH_SECOND ? 1000 * number : number, now);
    }

    /** A plain decimal with no sign or exponent, or NaN. */
    static double number(@Nullable String text) {
        if (text == null || text.isEmpty() || text.length() > LONGEST_TEXT || endOfNumber(text, 0) < text.length()) {
            return Double.NaN;
        }
        return Double.parseDouble(text);
    }

    /** Numbers with units, as Go prints them: {@code 8ms}, {@code 7.66s}, {@code 1h2m}. */
    static long duration(String text) {
        double total = text.isEmpty() ? Double.NaN : 0;
        int at = 0;
        while (at < text.length()) {
            int unit = endOfNumber(text, at);
            int end = unit;
            while (end < text.length() && Character.isLetter(text.charAt(end))) {
                end++;
            }
            if (unit == at || end == unit) {
                return NONE;
            }
            total += number(text.substring(at, unit)) * millisIn(text.substring(unit, end));
            at = end;
        }
        return credible(total);
    }

    /** Whole milliseconds, rounded up, or {@link #NONE} for NaN and for waits that no limit has. */
    static long credible(double millis) {
        return millis <= LONGEST_MS ? (long) Math.ceil(millis - 1e-6) : NONE;
    }

    private static double millisIn(String unit) {
        return switch (unit) {
            case "d" -> 86_400_000;
            case "h" -> 3_600_000;
            case "m" -> 60_000;
            case "s" -> 1_000;
            case "ms" -> 1;
            case "us", "µs" -> 1e-3;
            default -> Double.NaN;
        };
    }

    private static int endOfNumber(String text, int from) {
        int whole = endOfDigits(text, from);
        return whole > from && text.startsWith(".", whole) ? endOfDigits(text, whole + 1) : whole;
    }

    private static int endOfDigits(String text, int from) {
        int end = from;
        while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
            end++;
        }
        return end;
    }

    private static long untilDate(String text, long now) {
        var format = text.contains(" ") ? DateTimeFormatter.RFC_1123_DATE_TIME : DateTimeFormatter.ISO_OFFSET_DATE_TIME;
        try {
            return until(1000.0 * OffsetDateTime.parse(text, format).toEpochSecond(), now);
        } catch (DateTimeParseException e) {
            return NONE;
        }
    }

    private static long until(double epochMillis, long now) {
        return credible(Math.max(0, epochMillis - (double) now));
    }
}
