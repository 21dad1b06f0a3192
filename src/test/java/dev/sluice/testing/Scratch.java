package dev.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Folders and ports that nobody else is using. */
public final class Scratch {
    private static final int FIRST_PORT = 20_000;
    private static final int PORTS = 12_000;

    /** Runs side by side begin far apart. */
    private static long nextPort = ProcessHandle.current().pid() * 499;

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

    /** A new folder whose syncs cost nothing, if the system has such a place. The caller deletes it. */
    public static Path folderInMemory(String purpose) {
        Path memory = Path.of("/dev/shm");
        try {
            return Files.isWritable(memory) ? Files.createTempDirectory(memory, "sluice-" + purpose) : folder(purpose);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void delete(Path folder) {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * A port below those that the system hands out. One of those could go to another socket before its server starts,
     * or while it restarts.
     */
    public static synchronized int port() {
        for (int tried = 0; tried < PORTS; tried++) {
            int port = FIRST_PORT + (int) (nextPort++ % PORTS);
            try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException taken) {
                // The next may be free.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        throw new IllegalStateException("No port is free");
    }
}
