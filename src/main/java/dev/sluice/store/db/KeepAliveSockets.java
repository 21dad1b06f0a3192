package dev.sluice.store.db;

import dev.sluice.support.KeepAlive;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import javax.net.SocketFactory;

/** Sockets for PostgreSQL's driver, which can turn keep-alive on but cannot say when it starts. */
@RegisterForReflection
public final class KeepAliveSockets extends SocketFactory {
    @Override
    public Socket createSocket() throws IOException {
        return probed(new Socket());
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return probed(new Socket(host, port));
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return probed(new Socket(host, port));
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress localHost, int localPort) throws IOException {
        return probed(new Socket(host, port, localHost, localPort));
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) throws IOException {
        return probed(new Socket(host, port, localHost, localPort));
    }

    private static Socket probed(Socket socket) throws IOException {
        KeepAlive.enable(socket);
        return socket;
    }
}
