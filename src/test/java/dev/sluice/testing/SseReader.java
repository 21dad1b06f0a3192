package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads server-sent events from a bare socket, so that a test sees the exact bytes and how they were written. It reads
 * only when asked: left alone, it is a client that has stopped reading.
 */
public final class SseReader implements AutoCloseable {
    /** One frame as it was spelled, with its closing blank line. */
    public record Frame(String raw) {
        public String event() {
            return field("event");
        }

        public String id() {
            return field("id");
        }

        public JsonNode json() {
            return Bodies.parse(field("data"));
        }

        private String field(String name) {
            return raw.lines()
                    .filter(line -> line.startsWith(name + ":"))
                    .map(line -> line.substring(name.length() + 1).stripLeading())
                    .collect(joining("\n"));
        }
    }

    private static final int SMALL_RECEIVE_BUFFER = 8192;

    private final Socket socket = new Socket();
    private final InputStream in;
    private final int status;
    private final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final List<String> writes = new ArrayList<>();
    // One char a byte, since a write may end inside a character.
    private final StringBuilder unread = new StringBuilder();
    private boolean ended;

    SseReader(URI uri, Map<String, String> requestHeaders) {
        var request = new StringBuilder("GET %s%s HTTP/1.1\r\nHost: %s\r\nAccept: text/event-stream\r\n"
                .formatted(
                        uri.getRawPath(),
                        uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery(),
                        uri.getAuthority()));
        requestHeaders.forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
        try {
            socket.setReceiveBufferSize(SMALL_RECEIVE_BUFFER);
            socket.setSoTimeout((int) Patience.LIMIT.toMillis());
            socket.connect(new InetSocketAddress(uri.getHost(), uri.getPort()));
            socket.getOutputStream().write((request + "\r\n").getBytes(UTF_8));
            in = new BufferedInputStream(socket.getInputStream());
            status = Integer.parseInt(line().split(" ", 3)[1]);
            for (String line = line(); !line.isEmpty(); line = line()) {
                String[] header = line.split(":", 2);
                headers.put(header[0], header[1].strip());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        ended = !"chunked".equals(header("Transfer-Encoding"));
    }

    public int status() {
        return status;
    }

    public @Nullable String header(String name) {
        return headers.get(name);
    }

    /** The HTTP chunks read so far: one for each of the server's writes. */
    public List<String> writes() {
        return List.copyOf(writes);
    }

    /** Waits for the server's next write, which may be only a comment. */
    public String nextWrite() {
        int next = writes.size();
        readChunk();
        return writes.get(next);
    }

    /** The next frame that has data, or null at a clean end. Throws {@link UncheckedIOException} if the stream is cut or quiet. */
    public @Nullable Frame nextOrEnd() {
        Instant limit = Instant.now().plus(Patience.LIMIT);
        while (Instant.now().isBefore(limit)) {
            int end = unread.indexOf("\n\n");
            if (end >= 0) {
                var frame = new Frame(new String(unread.substring(0, end + 2).getBytes(ISO_8859_1), UTF_8));
                unread.delete(0, end + 2);
                if (!frame.field("data").isEmpty()) {
                    return frame;
                }
            } else if (ended) {
                return null;
            } else {
                readChunk();
            }
        }
        throw new UncheckedIOException(new SocketTimeoutException("No event within " + Patience.LIMIT));
    }

    public Frame next() {
        Frame frame = nextOrEnd();
        if (frame == null) {
            throw new AssertionError("The stream, with status " + status + ", has ended");
        }
        return frame;
    }

    public List<Frame> next(int count) {
        List<Frame> frames = new ArrayList<>();
        while (frames.size() < count) {
            frames.add(next());
        }
        return frames;
    }

    /** The frames up to and including the first that matches. */
    public List<Frame> until(Predicate<Frame> last) {
        Instant limit = Instant.now().plus(Patience.LIMIT);
        List<Frame> frames = new ArrayList<>(List.of(next()));
        while (!last.test(frames.get(frames.size() - 1))) {
            if (Instant.now().isAfter(limit)) {
                throw new AssertionError("No matching event. The last was " + frames.get(frames.size() - 1));
            }
            frames.add(next());
        }
        return frames;
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void readChunk() {
        try {
            byte[] chunk = in.readNBytes(Integer.parseInt(line(), 16));
            line();
            ended = chunk.length == 0;
            if (!ended) {
                writes.add(new String(chunk, UTF_8));
                unread.append(new String(chunk, ISO_8859_1));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String line() throws IOException {
        var line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("The connection was cut");
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }
}
