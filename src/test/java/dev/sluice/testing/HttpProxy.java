package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.net.URI;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A proxy that wants a login, and for which every host is 127.0.0.1. So a test can name any host and stay on loopback. */
public final class HttpProxy implements AutoCloseable {
    public static final String PASSWORD = "p@ss:w+rd/42";
    public static final String TOKEN = Base64.getEncoder().encodeToString(("ada:" + PASSWORD).getBytes(UTF_8));
    /** A host that the proxy refuses, with a page that quotes the request. */
    public static final String BLOCKED = "blocked.corp.test";

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final NetClient onward = vertx.createNetClient();
    private final List<String> asked = new CopyOnWriteArrayList<>();
    private final int port = vertx.createNetServer()
            .connectHandler(this::readHead)
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort();

    /** With the right login. */
    public String url() {
        return url("ada:p%40ss%3Aw+rd%2F42@");
    }

    public String url(String login) {
        return "http://" + login + "127.0.0.1:" + port;
    }

    /** The method and target with which each connection began. */
    public List<String> asked() {
        return List.copyOf(asked);
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private void readHead(NetSocket client) {
        Buffer received = Buffer.buffer();
        client.handler(part -> {
            if (received.appendBuffer(part).toString().contains("\r\n\r\n")) {
                serve(client.pause(), received);
            }
        });
    }

    private void serve(NetSocket client, Buffer received) {
        String head = received.toString();
        String[] words = head.split(" ", 3);
        asked.add(words[0] + " " + words[1]);
        boolean tunnel = words[0].equals("CONNECT");
        URI target = URI.create(tunnel ? "//" + words[1] : words[1]);
        if (!head.contains("Basic " + TOKEN)) {
            refuse(client, 407, head);
        } else if (target.getHost().equals(BLOCKED)) {
            refuse(client, 403, head + PASSWORD);
        } else {
            onward.connect(target.getPort(), "127.0.0.1").onSuccess(server -> {
                (tunnel ? client.write("HTTP/1.1 200 OK\r\n\r\n") : server.write(received))
                        .onFailure(gone -> client.close());
                client.pipeTo(server);
                server.pipeTo(client);
            });
        }
    }

    private static void refuse(NetSocket client, int status, String page) {
        client.handler(rest -> {})
                .resume()
                .write("HTTP/1.1 %d No\r\nContent-Length: %d\r\n\r\n%s".formatted(status, page.length(), page));
    }
}
