package dev.sluice.job.table.csv;

import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** A file's text, which can be looked into ahead. Bytes that are no text in its encoding are a 400 with their line. */
public final class TextFile extends Reader {
    /** Stands in for such bytes, because a decoder that throws does not say where. No text file holds one. */
    static final char NOT_TEXT = 0;

    private final Reader decoded;
    private final Charset charset;
    private CharBuffer ahead = CharBuffer.allocate(0);
    private long line = 1;
    private boolean afterReturn;

    /** A byte-order mark overrules {@code unlessMarked}. */
    public TextFile(InputStream file, Charset unlessMarked) throws IOException {
        BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(file)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        this.charset = marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : unlessMarked;
        this.decoded = new InputStreamReader(
                marked,
                charset.newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(String.valueOf(NOT_TEXT)));
    }

    /** The next characters, which are left to be read. Fewer than asked for mean that the file ends there. */
    public String peek(int characters) throws IOException {
        if (ahead.remaining() < characters) {
            CharBuffer more = CharBuffer.allocate(characters).put(ahead);
            int read = 0;
            while (more.hasRemaining() && read >= 0) {
                read = decode(more.array(), more.position(), more.remaining());
                more.position(more.position() + Math.max(0, read));
            }
            ahead = more.flip();
        }
        return ahead.subSequence(0, Math.min(characters, ahead.remaining())).toString();
    }

    void skipLines(int count) throws IOException {
        for (int skipped = 0; skipped < count; ) {
            if (!ahead.hasRemaining() && peek(1 << 13).isEmpty()) {
                return;
            }
            char next = ahead.get();
            if (next == '\n' || (next == '\r' && !peek(1).equals("\n"))) {
                skipped++;
            }
        }
    }

    @Override
    public int read(char[] into, int offset, int length) throws IOException {
        if (!ahead.hasRemaining()) {
            return decode(into, offset, length);
        }
        int read = Math.min(length, ahead.remaining());
        ahead.get(into, offset, read);
        return read;
    }

    private int decode(char[] into, int offset, int length) throws IOException {
        int read = decoded.read(into, offset, length);
        for (int at = offset; at < offset + read; at++) {
            char next = into[at];
            if (next == '\r' || (next == '\n' && !afterReturn)) {
                line++;
            } else if (next == NOT_TEXT) {
                throw ApiError.ofLine(
                        400,
                        line,
                        "The bytes here are not " + charset.name()
                                + " text, or hold a NUL. Save the file as UTF-8, or name its"
                                + " encoding, as in ?charset=windows-1252, gb18030 or utf-16le.");
            }
            afterReturn = next == '\r';
        }
        return read;
    }

    /** The stream stays its owner's. */
    @Override
    public void close() {}
}
