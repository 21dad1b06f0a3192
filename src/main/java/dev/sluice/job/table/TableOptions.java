package dev.sluice.job.table;

import dev.sluice.support.ApiError;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a file cannot say of itself. An option that does not apply to the file's format is ignored.
 *
 * @param sheet the name of a workbook's sheet, or null for the first that is visible
 * @param charset the encoding of a text file that has no byte-order mark
 * @param separator what stands between cells, or null to tell it from the file
 * @param headerLine the header's line or row, counted from 1, or 0 to tell it from the file
 */
public record TableOptions(
        @Nullable String sheet, Charset charset, @Nullable Character separator, int headerLine) {
    public static final TableOptions NONE = parse(null, null, null, null);

    /** Takes the query parameters of these names as they came, each null if absent. A bad one is a 400. */
    public static TableOptions parse(
            @Nullable String sheet, @Nullable String charset, @Nullable String separator, @Nullable String header) {
        return new TableOptions(
                sheet,
                charset == null ? StandardCharsets.UTF_8 : charsetNamed(charset),
                separator == null ? null : separatorNamed(separator),
                header == null ? 0 : lineNumber(header));
    }

    private static Charset charsetNamed(String name) {
        try {
            return Charset.forName(name.strip());
        } catch (IllegalArgumentException e) {
            throw ApiError.badField("charset", "must name an encoding, such as windows-1252, gb18030 or shift_jis");
        }
    }

    private static Character separatorNamed(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "comma" -> ',';
            case "semicolon" -> ';';
            case "tab" -> '\t';
            case "pipe" -> '|';
            default -> {
                if (!name.matches("[\\t\\x20-\\x7E&&[^\"]]")) {
                    throw ApiError.badField("separator", "must be comma, semicolon, tab, pipe or one ASCII character");
                }
                yield name.charAt(0);
            }
        };
    }

    private static int lineNumber(String text) {
        if (!text.matches("[1-9]\\d{0,5}")) {
            throw ApiError.badField("header", "must be the number of the header's line, from 1 to 999999");
        }
        return Integer.parseInt(text);
    }
}
