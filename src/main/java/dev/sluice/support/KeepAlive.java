package dev.sluice.support;

import java.io.IOException;
import java.net.Socket;
import jdk.net.ExtendedSocketOptions;

/** TCP keep-alive for outgoing connections. The system's own starts after two hours; a NAT forgets in minutes. */
public final class KeepAlive {
    private static final int IDLE_SECONDS = 60;
    private static final int SECONDS_BETWEEN_PROBES = 15;

    private KeepAlive() {}

    public static void enable(Socket socket) throws IOException {
        socket.setKeepAlive(true);
        if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, IDLE_SECONDS);
            socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, SECONDS_BETWEEN_PROBES);
        }
    }
}
