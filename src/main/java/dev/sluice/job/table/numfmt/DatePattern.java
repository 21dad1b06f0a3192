package dev.sluice.job.table.numfmt;

import static dev.sluice.job.table.numfmt.SerialDates.SECONDS_A_DAY;

import dev.sluice.job.table.numfmt.FormatToken.Kind;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A section of a format code that shows a date, a time or a duration. Months and days have their English names. */
final class DatePattern {
    private static final int BUDDHIST_ERA = 543;

    /** {@code seconds} are all since day 0. */
    private record Moment(LocalDate date, long seconds, long millis) {
        long hour() {
            return seconds / 3600 % 24;
        }
    }

    private final List<Function<Moment, String>> parts = new ArrayList<>();
    private final boolean twelveHours;
    private final boolean duration;
    private int decimals;

    private DatePattern(List<FormatToken> tokens) {
        this.twelveHours = tokens.stream().anyMatch(token -> token.kind() == Kind.AM_PM);
        this.duration = tokens.stream().anyMatch(token -> token.kind() == Kind.ELAPSED);
        List<FormatToken> fields = tokens.stream()
                .filter(token -> token.kind() == Kind.DATE || token.kind() == Kind.ELAPSED)
                .toList();
        int field = 0;
        for (FormatToken token : tokens) {
            switch (token.kind()) {
                case DATE -> parts.add(field(token, isMinute(fields, field++)));
                case ELAPSED -> parts.add(elapsed(fields.get(field++)));
                case AM_PM -> {
                    String[] halves = token.text().toUpperCase(Locale.ROOT).split("/", 2);
                    parts.add(moment -> halves[moment.hour() < 12 ? 0 : 1]);
                }
                case DIGIT -> {
                    int place = Math.min(2, decimals++);
                    parts.add(moment -> padded(moment.millis(), 3).substring(place, place + 1));
                }
                default -> parts.add(moment -> token.text());
            }
        }
    }

    /** Null if the section shows a number. Of digits, a time has only the decimals of its seconds. */
    static @Nullable DatePattern of(List<FormatToken> tokens) {
        boolean number = tokens.stream()
                .takeWhile(token -> !token.isDatePart() || letter(token) != 's')
                .anyMatch(token -> token.isDigit() || token.kind() == Kind.GENERAL);
        return !number && tokens.stream().anyMatch(FormatToken::isDatePart) ? new DatePattern(tokens) : null;
    }

    /** Null for a value that is no date. */
    @Nullable
    String show(double days, boolean from1904) {
        if (Math.abs(days) >= SerialDates.LAST_DAY + 1) {
            return null;
        }
        // Seconds are rounded to the decimals that are shown, but never minutes: 10:29:45 shows as 10:29.
        long unit = (long) Math.pow(10, Math.max(0, 3 - decimals));
        long millis = Math.round((duration ? Math.abs(days) : days) * SECONDS_A_DAY * 1000 / unit) * unit;
        long seconds = Math.floorDiv(millis, 1000);
        long day = Math.floorDiv(seconds, SECONDS_A_DAY);
        // Only LibreOffice has days before day 0, and it counts no false leap day.
        LocalDate date = SerialDates.date(day < 0 && !from1904 ? day - 1 : day, from1904);
        var moment = new Moment(
                date, day < 0 ? Math.floorMod(seconds, SECONDS_A_DAY) : seconds, Math.floorMod(millis, 1000));
        var shown = new StringBuilder(duration && days < 0 ? "-" : "");
        parts.forEach(part -> shown.append(part.apply(moment)));
        return shown.toString();
    }

    /** {@code m} is the minute after an hour or before a second, and otherwise the month. */
    private static boolean isMinute(List<FormatToken> fields, int index) {
        return fields.get(index).text().length() <= 2
                && ((index > 0 && letter(fields.get(index - 1)) == 'h')
                        || (index + 1 < fields.size() && letter(fields.get(index + 1)) == 's'));
    }

    private Function<Moment, String> field(FormatToken token, boolean minute) {
        int length = token.text().length();
        int width = Math.min(2, length);
        return switch (letter(token)) {
            case 'y' -> moment -> year(moment.date().getYear(), length);
            case 'b' -> moment -> year(moment.date().getYear() + BUDDHIST_ERA, length);
            case 'e' -> moment -> year(moment.date().getYear(), 4);
            case 'm' ->
                moment -> length > 2
                        ? name(moment.date().getMonth(), length)
                        : padded(
                                minute
                                        ? moment.seconds() / 60 % 60
                                        : moment.date().getMonthValue(),
                                width);
            case 'd', 'a' ->
                moment -> length > 2
                        ? name(moment.date().getDayOfWeek(), Math.min(4, length))
                        : padded(moment.date().getDayOfMonth(), width);
            case 'h' -> moment -> padded(twelveHours ? (moment.hour() + 11) % 12 + 1 : moment.hour(), width);
            case 's' -> moment -> padded(moment.seconds() % 60, width);
            default -> moment -> "";
        };
    }

    private static Function<Moment, String> elapsed(FormatToken token) {
        int unit = letter(token) == 'h' ? 3600 : letter(token) == 'm' ? 60 : 1;
        return moment -> padded(moment.seconds() / unit, token.text().length());
    }

    private static String year(int year, int length) {
        return length > 2 ? padded(year, 4) : padded(year % 100, 2);
    }

    /** Three letters of a code ask for three of the name, four for all, and five for the first. */
    private static String name(Enum<?> monthOrDay, int length) {
        String name = monthOrDay.name();
        return name.charAt(0)
                + name.substring(1, length == 3 ? 3 : length == 5 ? 1 : name.length())
                        .toLowerCase(Locale.ROOT);
    }

    private static String padded(long number, int width) {
        String digits = Long.toString(number);
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    private static char letter(FormatToken token) {
        return Character.toLowerCase(token.text().charAt(0));
    }
}
