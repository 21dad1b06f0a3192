package dev.sluice.pipeline.text;

import java.util.Objects;
import java.util.function.ObjIntConsumer;

/**
 * A text that is read mostly forwards, with only a stretch of it in memory. Decoded whole, the longest input would
 * take twice its size again. One thread at a time may use it.
 */
public final class TextWindow implements CharSequence {
    private static final int MIN_CHARS = 1 << 18;

    /** Each move goes through the whole source, so the window grows with the text, which keeps the time linear. */
    private static final int MOST_WINDOWS = 8;

    /** A reader that looks back a few characters must not move the window to and fro. */
    private static final int LOOK_BACK = 16;

    private final int length;
    private final ObjIntConsumer<char[]> fill;
    private final char[] window;
    private int start;

    /** {@code fill} fills an array with the text from a position on. */
    public TextWindow(int length, ObjIntConsumer<char[]> fill) {
        this.length = length;
        this.fill = fill;
        this.window = new char[Math.min(length, Math.max(MIN_CHARS, length / MOST_WINDOWS))];
        fill.accept(window, 0);
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public char charAt(int index) {
        Objects.checkIndex(index, length);
        if (index < start || index >= start + window.length) {
            start = Math.max(0, index - LOOK_BACK);
            fill.accept(window, start);
        }
        return window[index - start];
    }

    @Override
    public String subSequence(int from, int to) {
        return new StringBuilder(to - from).append(this, from, to).toString();
    }

    @Override
    public String toString() {
        return subSequence(0, length);
    }
}
