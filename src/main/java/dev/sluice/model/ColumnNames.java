package dev.sluice.model;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** The rule by which a table's header and a template mean the same column. */
public final class ColumnNames {
    /** With the spaces that cannot be seen: no-break, zero-width and a stray byte-order mark. */
    private static final Pattern SPACES = Pattern.compile("[\\s\\p{Z}\\u200B\\uFEFF]+");

    private ColumnNames() {}

    /** The name as it is shown: no spaces around it, and single ones within. */
    public static String tidy(String name) {
        return SPACES.matcher(name).replaceAll(" ").strip();
    }

    /** Equal for names that differ only in letter case, stray spaces, or how their accents are encoded. */
    public static String fold(String name) {
        return Normalizer.normalize(tidy(name).toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT), Normalizer.Form.NFC);
    }
}
