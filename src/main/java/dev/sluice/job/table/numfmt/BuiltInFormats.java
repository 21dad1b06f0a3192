package dev.sluice.job.table.numfmt;

/**
 * The formats that a workbook names only by number. Where a spreadsheet would follow its computer's region, which the
 * file does not record, a date is given as in ISO 8601 and an amount has no currency.
 */
public final class BuiltInFormats {
    private BuiltInFormats() {}

    public static String code(int id) {
        return switch (id) {
            case 1 -> "0";
            case 2 -> "0.00";
            case 3 -> "#,##0";
            case 4 -> "#,##0.00";
            case 5, 6, 37, 38, 41, 42 -> "#,##0;(#,##0)";
            case 7, 8, 39, 40, 43, 44 -> "#,##0.00;(#,##0.00)";
            case 9 -> "0%";
            case 10 -> "0.00%";
            case 11 -> "0.00E+00";
            case 12 -> "# ?/?";
            case 13 -> "# ??/??";
            case 14 -> "yyyy-mm-dd";
            case 15 -> "d-mmm-yy";
            case 16 -> "d-mmm";
            case 17 -> "mmm-yy";
            case 18 -> "h:mm AM/PM";
            case 19 -> "h:mm:ss AM/PM";
            case 20, 32 -> "h:mm";
            case 21, 33 -> "h:mm:ss";
            case 22 -> "yyyy-mm-dd h:mm";
            case 45 -> "mm:ss";
            case 46 -> "[h]:mm:ss";
            case 47 -> "mm:ss.0";
            case 48 -> "##0.0E+0";
            default -> isRegionalDate(id) ? "[<1]h:mm:ss;yyyy-mm-dd" : "General";
        };
    }

    /** East Asian and Thai. One number is a date in one country and a time in the next. */
    private static boolean isRegionalDate(int id) {
        return (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81);
    }
}
