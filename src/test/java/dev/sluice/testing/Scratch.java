package dev.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** Folders and ports that nobody else is using. */
public final class Scratch {
    private Scratch() {}

    /** A new folder under {@code target/scratch}, where it stays to be looked at after a failure. */
    public static Path folder(String purpose) {
        try {
            Path parent = Files.createDirectories(Path.of("target", "scratch").toAbsolutePath());
            return Files.createTempDirectory(parent, purpose + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static int port() {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
