package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;

/** A POST whose body the test sends piece by piece, and may cut off by closing it. */
public final class SlowPost implements AutoCloseable {
    private final Socket socket;

    public SlowPost(Client api, String path, String contentType, long declaredBytes) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), api.uri("").getPort());
        socket.setSoTimeout((int) Patience.LIMIT.toMillis());
        send("POST " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: " + contentType
                + "\r\nContent-Length: " + declaredBytes + "\r\n\r\n");
    }

    public void send(String piece) throws IOException {
        socket.getOutputStream().write(piece.getBytes(UTF_8));
    }

    /** The answer as it came, from its status line to the end of its JSON. */
    public String answer() throws IOException {
        var answer = new StringBuilder();
        InputStream in = socket.getInputStream();
        for (int next = in.read(); next >= 0; next = next == '}' ? -1 : in.read()) {
            answer.append((char) next);
        }
        return answer.toString();
    }

    /** Leaves the rest of the answer unread. */
    public String versionAndStatus() throws IOException {
        return new String(socket.getInputStream().readNBytes("HTTP/1.1 200 ".length()), UTF_8);
    }

    public long bytesUntilClosed() throws IOException {
        return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
