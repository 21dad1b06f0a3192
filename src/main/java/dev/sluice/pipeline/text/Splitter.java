package dev.sluice.pipeline.text;

import java.util.ArrayList;
import java.util.List;

/** Divides text into pieces of a limited number of tokens, at the best break in the second half of each. */
public final class Splitter {
    /** From the worst place to end a piece to the best. */
    private enum Break {
        INSIDE_A_CHARACTER,
        ANYWHERE,
        WORD,
        CLAUSE,
        SENTENCE,
        LINE,
        PARAGRAPH
    }

    private static final char ZERO_WIDTH_JOINER = 0x200d;

    private Splitter() {}

    /** Pieces that join up to the whole text. */
    public static List<String> split(String text, int tokens) {
        var pieces = new ArrayList<String>();
        for (int from = 0; from < text.length(); ) {
            int to = end(text, from, tokens);
            pieces.add(text.substring(from, to));
            from = to;
        }
        return pieces;
    }

    /** The first piece of a text that is not empty. */
    public static String opening(String text, int tokens) {
        return text.substring(0, end(text, 0, tokens));
    }

    /** Where the piece that starts at {@code from} ends. It holds at least one character. */
    public static int end(CharSequence text, int from, int tokens) {
        long allowed = (long) tokens * Tokens.QUARTERS;
        long spent = 0;
        int end = from + Character.charCount(Character.codePointAt(text, from));
        Break best = Break.INSIDE_A_CHARACTER;
        for (int i = from; i < text.length(); i++) {
            char c = text.charAt(i);
            if (spent * 2 >= allowed && i > from) {
                Break here = breakBefore(text, i);
                if (here.compareTo(best) >= 0 && !Character.isSurrogatePair(text.charAt(i - 1), c)) {
                    best = here;
                    end = i;
                }
            }
            spent += Tokens.quarters(i == from ? ' ' : text.charAt(i - 1), c);
            if (spent > allowed) {
                return end;
            }
        }
        return text.length();
    }

    private static Break breakBefore(CharSequence text, int i) {
        char last = text.charAt(i - 1);
        char earlier = i >= 2 ? text.charAt(i - 2) : ' ';
        if (last == '\n') {
            boolean blankLine = earlier == '\n' || (earlier == '\r' && i >= 3 && text.charAt(i - 3) == '\n');
            return blankLine ? Break.PARAGRAPH : Break.LINE;
        }
        if (last == ' ' || last == '\t') {
            return ".!?।؟".indexOf(earlier) >= 0 ? Break.SENTENCE : Break.WORD;
        }
        if (last >= 0x3000 && "。！？，、；：".indexOf(last) >= 0) {
            boolean endsSentence = "。！？".indexOf(last) >= 0 && "”’」』）".indexOf(text.charAt(i)) < 0;
            return endsSentence ? Break.SENTENCE : Break.CLAUSE;
        }
        char next = text.charAt(i);
        boolean joined = last == ZERO_WIDTH_JOINER
                || next == ZERO_WIDTH_JOINER
                || Character.getType(next) == Character.NON_SPACING_MARK;
        return joined ? Break.INSIDE_A_CHARACTER : Break.ANYWHERE;
    }
}
