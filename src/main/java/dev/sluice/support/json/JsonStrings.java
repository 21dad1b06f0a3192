package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;

/**
 * Reads the strings of a JSON document in slices. Jackson decodes a string whole, which for the longest that a task
 * may hold takes more memory than a small heap has.
 *
 * @param offset where in {@code source} the document's parser began
 */
public record JsonStrings(byte[] source, int offset) {
    private static final int SLICE_BYTES = 32 * 1024;

    /** Takes the next characters, which are its own only until it returns. */
    @FunctionalInterface
    public interface Sink {
        void accept(char[] chars, int offset, int length);
    }

    /** Reads the string that the parser is at. The parser skips a long one, and still checks it. */
    public void read(JsonParser parser, Sink sink) throws IOException {
        // A document that is not UTF-8 has no byte offsets.
        long quote = source.length <= SLICE_BYTES
                ? -1
                : parser.currentTokenLocation().getByteOffset();
        int from = offset + (int) quote + 1;
        int to = quote < 0 ? from : sliceEnd(from);
        if (to - from < SLICE_BYTES) {
            pass(parser, sink);
            return;
        }
        for (; to > from; from = to, to = sliceEnd(from)) {
            byte[] quoted = new byte[to - from + 2];
            System.arraycopy(source, from, quoted, 1, to - from);
            quoted[0] = '"';
            quoted[quoted.length - 1] = '"';
            try (JsonParser slice = Json.FACTORY.createParser(quoted)) {
                slice.nextToken();
                pass(slice, sink);
            }
        }
    }

    /** A slice ends with the string, or else outside any escape and any character of several bytes. */
    private int sliceEnd(int from) {
        int at = from;
        while (at < source.length && source[at] != '"' && (at - from < SLICE_BYTES || (source[at] & 0xc0) == 0x80)) {
            boolean escape = source[at] == '\\' && at + 1 < source.length;
            at += !escape ? 1 : source[at + 1] == 'u' ? 6 : 2;
        }
        return Math.min(at, source.length);
    }

    private static void pass(JsonParser parser, Sink sink) throws IOException {
        sink.accept(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength());
    }
}
