package dev.sluice.job.table.numfmt;

import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;

/** A spreadsheet's dates, which are days since the start of 1900 or, in some workbooks, of 1904. */
public final class SerialDates {
    static final int SECONDS_A_DAY = 86_400;

    /** The end of the year 9999. */
    static final int LAST_DAY = 2_958_465;

    private static final LocalDate ZERO_1900 = LocalDate.of(1899, 12, 30);
    private static final LocalDate ZERO_1904 = LocalDate.of(1904, 1, 1);

    /** Excel counts a 29 February 1900, which never was, so the days before it are one off. */
    private static final int FALSE_LEAP_DAY = 60;

    private SerialDates() {}

    static LocalDate date(long days, boolean from1904) {
        return from1904 ? ZERO_1904.plusDays(days) : ZERO_1900.plusDays(days < FALSE_LEAP_DAY ? days + 1 : days);
    }

    /** Takes a date, a time or both in ISO 8601, as strict workbooks store them. */
    public static double of(String iso, boolean from1904) {
        String[] parts = iso.replace("Z", "").split("T", 2);
        String time = parts[parts.length - 1];
        double days = time.contains(":") ? LocalTime.parse(time).toNanoOfDay() / 1e9 / SECONDS_A_DAY : 0;
        if (parts[0].isEmpty() || parts[0].contains(":")) {
            return days;
        }
        long whole = ChronoUnit.DAYS.between(from1904 ? ZERO_1904 : ZERO_1900, LocalDate.parse(parts[0]));
        return days + (!from1904 && whole > 0 && whole <= FALSE_LEAP_DAY ? whole - 1 : whole);
    }
}
