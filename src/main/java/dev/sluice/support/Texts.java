package dev.sluice.support;

/** Text that is shown to a person. */
public final class Texts {
    private Texts() {}

    /** At most so many code points, and then an ellipsis if there were more. */
    public static String shortened(String text, int most) {
        return text.codePointCount(0, text.length()) <= most
                ? text
                : text.substring(0, text.offsetByCodePoints(0, most)) + "…";
    }
}
