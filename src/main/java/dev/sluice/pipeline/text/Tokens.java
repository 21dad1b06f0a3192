package dev.sluice.pipeline.text;

/**
 * Estimates tokens from the kinds of characters, erring high for prose and code. Each provider has its own
 * vocabulary, so no one tokeniser would be exact, and a tokeniser's tables outweigh the rest of an idle Sluice.
 */
public final class Tokens {
    public static final int QUARTERS = 4;

    private Tokens() {}

    public static int in(CharSequence text) {
        long quarters = 0;
        char previous = ' ';
        for (int i = 0; i < text.length(); i++) {
            quarters += quarters(previous, text.charAt(i));
            previous = text.charAt(i);
        }
        return (int) ((quarters + QUARTERS - 1) / QUARTERS);
    }

    /** What a character adds, in quarters of a token. A change of kind tends to start a new token. */
    public static int quarters(char previous, char c) {
        if (c >= 0x80) {
            return c < 0x800 ? 2 : 5;
        }
        if (Character.isLowerCase(c)) {
            return Character.isDigit(previous) ? 5 : 1;
        }
        if (Character.isUpperCase(c)) {
            return Character.isLowerCase(previous) || Character.isDigit(previous) ? 5 : 3;
        }
        if (Character.isDigit(c)) {
            return Character.isDigit(previous) ? 2 : 6;
        }
        return c == ' ' ? 1 : 4;
    }
}
