package dev.sluice.intake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits JSON Lines, or one JSON array, into records that know their lines. It only follows quotes and brackets, and
 * leaves the rest to a parser. A record goes on past a line break while it is open and the next line looks like its
 * continuation, so pretty-printed objects are read whole and a cut line does not take the next one with it.
 */
public final class RecordReader {
    /**
     * A record's bytes are valid until the next is read.
     *
     * @param item its place in the array, or 0 if there is none
     */
    public record Slice(byte[] bytes, int offset, int length, long line, long item) {}

    private static final int FIRST_BUFFER = 64 << 10;

    private final InputStream in;
    private final int mostBytes;
    private final String subject;
    private byte[] buffer = new byte[FIRST_BUFFER];
    private int start;
    private int at;
    private int end;
    private long line = 1;
    private boolean afterReturn;
    private boolean begun;
    private long arrayLine;
    private long item;
    private boolean onlyObjects = true;

    /**
     * Takes UTF-8, or UTF-16 with a byte-order mark. A record of more than {@code mostBytes} is refused in a sentence
     * that {@code subject} begins, as in "A task".
     */
    public RecordReader(InputStream body, int mostBytes, String subject) throws IOException {
        BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(body)
                .setByteOrderMarks(ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        this.in = marked.hasBOM()
                ? ReaderInputStream.builder()
                        .setReader(new InputStreamReader(
                                marked,
                                Charset.forName(marked.getBOMCharsetName()).newDecoder()))
                        .setCharset(UTF_8)
                        .get()
                : marked;
        this.mostBytes = mostBytes;
        this.subject = subject;
    }

    /** Null at the end. A {@link ApiError} means that the rest cannot be read. */
    public @Nullable Slice next() throws IOException {
        boolean more = skipBlanks();
        if (more && !begun && buffer[at] == '[') {
            arrayLine = line;
            at++;
            more = skipBlanks();
        } else if (more && arrayLine > 0 && buffer[at] == ',') {
            at++;
            more = skipBlanks();
        }
        begun = true;
        if (arrayLine > 0) {
            more = more ? buffer[at] != ']' || leaveArray() : cutArray();
        }
        return more ? record() : null;
    }

    private boolean cutArray() {
        throw ApiError.ofLine(
                400, arrayLine, "The JSON array that begins here is never closed; the file may be cut off.");
    }

    /** An array of anything but objects was no more than a bad first line, so the lines after it are still read. */
    private boolean leaveArray() throws IOException {
        long opened = arrayLine;
        arrayLine = 0;
        at++;
        boolean more = skipBlanks();
        if (more && onlyObjects) {
            throw ApiError.ofLine(
                    400, opened, "A JSON array must be the whole file, but more follows it on line " + line + ".");
        }
        return more;
    }

    /** Also skips UTF-8's byte-order mark, which files that were joined have in the middle. */
    private boolean skipBlanks() throws IOException {
        for (start = at; at < end || fill(); start = ++at) {
            byte next = buffer[at];
            if (!countsLine(next) && next != ' ' && next != '\t' && !isOfMark(next)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isOfMark(byte next) {
        return next == (byte) 0xEF || next == (byte) 0xBB || next == (byte) 0xBF;
    }

    private boolean countsLine(byte next) {
        if (next == '\r' || (next == '\n' && !afterReturn)) {
            line++;
        }
        afterReturn = next == '\r';
        return next == '\r' || next == '\n';
    }

    private Slice record() throws IOException {
        long first = line;
        boolean inArray = arrayLine > 0;
        onlyObjects &= buffer[at] == '{';
        int depth = 0;
        boolean newLine = false;
        while (available(first)) {
            byte next = buffer[at];
            boolean lineBreak = next == '\n' || next == '\r';
            if (inArray
                    ? depth <= 0 && (next == ',' || next == ']')
                    : lineBreak ? depth <= 0 : newLine && " \t\"}]".indexOf(next) < 0) {
                break;
            }
            newLine = countsLine(next);
            at++;
            switch (next) {
                case '{', '[' -> depth++;
                case '}', ']' -> depth--;
                case '"' -> depth = skipString(first) || inArray ? depth : 0;
                case 0 ->
                    throw ApiError.ofLine(400, line, "The file is not UTF-8 text, nor UTF-16 with a byte-order mark.");
                default -> {}
            }
        }
        checkSize(first);
        return new Slice(buffer, start, at - start, first, inArray ? ++item : 0);
    }

    /** Returns false at a line break, which no string can hold. */
    private boolean skipString(long first) throws IOException {
        boolean escaped = false;
        while (available(first)) {
            byte next = buffer[at];
            if (next == '\n' || next == '\r') {
                return false;
            }
            at++;
            if (next == '"' && !escaped) {
                return true;
            }
            escaped = next == '\\' && !escaped;
        }
        return false;
    }

    private boolean available(long first) throws IOException {
        if (at < end) {
            return true;
        }
        checkSize(first);
        return fill();
    }

    private void checkSize(long first) {
        if (at - start > mostBytes) {
            throw ApiError.ofLine(413, first, subject + " may have at most " + (mostBytes >> 20) + " MB.");
        }
    }

    private boolean fill() throws IOException {
        if (end == buffer.length) {
            int kept = end - start;
            byte[] into = kept > buffer.length / 2 ? new byte[Math.min(2 * kept, mostBytes) + FIRST_BUFFER] : buffer;
            System.arraycopy(buffer, start, into, 0, kept);
            buffer = into;
            start = 0;
            at = kept;
            end = kept;
        }
        try {
            int read = in.read(buffer, end, buffer.length - end);
            end += Math.max(0, read);
            return read > 0;
        } catch (CharacterCodingException e) {
            throw ApiError.ofLine(400, line, "The file begins as UTF-16, but is not valid UTF-16 from about here.");
        }
    }
}
