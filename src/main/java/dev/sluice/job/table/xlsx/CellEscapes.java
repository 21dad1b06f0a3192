package dev.sluice.job.table.xlsx;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a workbook holds the characters that XML cannot: {@code _x000D_} is a carriage return. */
public final class CellEscapes {
    private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");

    /** Also the underscore of text that only looks like an escape, or would once the next character is escaped. */
    private static final Pattern NEEDS_ESCAPE =
            Pattern.compile("[\\x00-\\x08\\x0B-\\x1F\\x{FFFE}\\x{FFFF}\\p{Cs}]|_(?=x\\p{XDigit}{4})");

    private CellEscapes() {}

    public static String escape(String text) {
        return NEEDS_ESCAPE
                .matcher(text)
                .replaceAll(found -> "_x"
                        + HexFormat.of()
                                .withUpperCase()
                                .toHexDigits(found.group().charAt(0)) + "_");
    }

    static String unescape(String text) {
        return !text.contains("_x")
                ? text
                : ESCAPE.matcher(text)
                        .replaceAll(found -> Matcher.quoteReplacement(
                                String.valueOf((char) HexFormat.fromHexDigits(found.group(1)))));
    }
}
