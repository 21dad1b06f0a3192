package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** The network between one Sluice and its PostgreSQL, both on loopback, which a test can break. */
public final class TcpProxy implements AutoCloseable {
    /** How PostgreSQL confirms a commit. */
    private static final String COMMITTED = "C\0\0\0\13COMMIT\0";

    private final URI database;
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile CompletableFuture<Void> flowing = CompletableFuture.completedFuture(null);
    private volatile BooleanSupplier losesConfirmation = () -> false;

    public TcpProxy(String databaseUrl) {
        database = URI.create(databaseUrl);
        try {
            listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        spawn(this::accept);
    }

    /** The {@code SLUICE_DATABASE_URL} that leads through here. */
    public String url() {
        return database.toString().replace(":" + database.getPort() + "/", ":" + listener.getLocalPort() + "/");
    }

    /** Closes every connection. New ones work. */
    public void cut() {
        sockets.forEach(this::shut);
    }

    /** Passes nothing on and closes nothing, until {@link #heal}. */
    public void silence() {
        flowing = new CompletableFuture<>();
    }

    /** Where this says so, a commit takes effect and its connection closes before the confirmation. */
    public void loseConfirmations(BooleanSupplier when) {
        losesConfirmation = when;
    }

    public void heal() {
        losesConfirmation = () -> false;
        flowing.complete(null);
    }

    @Override
    public void close() {
        shut(listener);
        cut();
        heal();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                join(listener.accept());
            } catch (IOException closed) {
                return;
            }
        }
    }

    private void join(Socket client) {
        try {
            var server = new Socket(InetAddress.getLoopbackAddress(), database.getPort());
            sockets.add(client);
            sockets.add(server);
            spawn(() -> pump(client, server));
            spawn(() -> pump(server, client));
        } catch (IOException databaseDown) {
            shut(client);
        }
    }

    private void pump(Socket from, Socket to) {
        byte[] buffer = new byte[16_384];
        try {
            to.setTcpNoDelay(true);
            int size;
            while ((size = from.getInputStream().read(buffer)) >= 0) {
                flowing.join();
                if (new String(buffer, 0, size, ISO_8859_1).contains(COMMITTED) && losesConfirmation.getAsBoolean()) {
                    return;
                }
                to.getOutputStream().write(buffer, 0, size);
            }
        } catch (IOException cut) {
            // Passed on below, as an end is.
        } finally {
            flowing.join();
            shut(from);
            shut(to);
        }
    }

    private void shut(Closeable socket) {
        sockets.removeIf(socket::equals);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void spawn(Runnable work) {
        var thread = new Thread(work, "tcp-proxy");
        thread.setDaemon(true);
        thread.start();
    }
}
