package dev.sluice.provider.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sluice.model.Usage;
import dev.sluice.provider.wire.Chunk;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.provider.wire.WireFormat;
import io.vertx.core.buffer.Buffer;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a streamed answer's lines as they pass: notes its usage and its first error, and takes secrets out. */
public final class StreamedAnswer {
    private static final byte[] DATA = "data:".getBytes(US_ASCII);
    private static final byte[] EVENT = "event:".getBytes(US_ASCII);
    private static final byte[] NOTHING = {};

    private final Secrets secrets;
    private final WireFormat.EventReader events;
    private final Predicate<byte[]> unwanted;
    private boolean inUnwantedEvent;
    private boolean inErrorEvent;
    private @Nullable Usage usage;
    private @Nullable Verdict failure;

    /** {@code unwanted} is shown the data of each event that has the usage, and picks those to leave out. */
    public StreamedAnswer(Secrets secrets, WireFormat format, Predicate<byte[]> unwanted) {
        this.secrets = secrets;
        this.events = format.eventReader();
        this.unwanted = unwanted;
    }

    public @Nullable Usage usage() {
        return usage;
    }

    public @Nullable Verdict failure() {
        return failure;
    }

    /** Whether the stream would be cut short if it ended here. */
    public boolean unfinished() {
        return failure == null && !events.mayEnd();
    }

    public static boolean endsLine(byte next) {
        return next == '\n' || next == '\r';
    }

    /** Takes whole lines, and returns them as a caller may see them. */
    public Buffer read(byte[] lines) {
        Buffer clean = Buffer.buffer(lines.length);
        for (int from = 0, to = 0; from < lines.length; from = to) {
            while (to < lines.length && !endsLine(lines[to])) {
                to++;
            }
            while (to < lines.length && endsLine(lines[to])) {
                to++;
            }
            clean.appendBytes(readLine(Arrays.copyOfRange(lines, from, to)));
        }
        return clean;
    }

    /** Whatever is not plainly a piece of the answer may be an error, and is cleaned as strictly as one. */
    private byte[] readLine(byte[] line) {
        // The empty line that ends an event may arrive by itself.
        inUnwantedEvent &= endsLine(line[0]);
        if (inUnwantedEvent) {
            return NOTHING;
        }
        if (startsWith(line, EVENT)) {
            inErrorEvent = new String(line, US_ASCII).strip().endsWith("error");
        }
        if (!startsWith(line, DATA)) {
            return secrets.removedFrom(line, true);
        }
        byte[] data = dataOf(line);
        Chunk chunk = events.read(data);
        usage = chunk.usage() == null ? usage : chunk.usage();
        if (chunk.usage() != null && chunk.failure() == null && unwanted.test(data)) {
            inUnwantedEvent = true;
            return NOTHING;
        }
        byte[] clean = secrets.removedFrom(line, inErrorEvent || !chunk.wellFormed() || chunk.failure() != null);
        if (failure == null && chunk.failure() != null) {
            // Judged again, since a verdict quotes the error.
            failure = events.read(dataOf(clean)).failure();
        }
        return clean;
    }

    private static byte[] dataOf(byte[] line) {
        return Arrays.copyOfRange(line, DATA.length, line.length);
    }

    private static boolean startsWith(byte[] line, byte[] prefix) {
        return line.length > prefix.length && Arrays.equals(line, 0, prefix.length, prefix, 0, prefix.length);
    }
}
