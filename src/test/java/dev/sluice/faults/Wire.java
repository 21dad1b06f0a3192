package dev.sluice.faults;

import dev.sluice.provider.transport.Network;
import dev.sluice.support.Scheduler;
import dev.sluice.testing.Stub;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientBuilder;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes the place of sockets between one process and the provider, so that each answer comes at a seeded time. */
final class Wire {
    /** Stands in a provider's address for the name of the process. */
    static final String SENDER = "sender";

    private final String process;
    private final Stage stage;
    private final Scheduler loop;
    private final UnreliableProvider provider;
    private final Set<Connection> open = new LinkedHashSet<>();
    private boolean cut;

    Wire(String process, Stage stage, Scheduler loop, UnreliableProvider provider) {
        this.process = process;
        this.stage = stage;
        this.loop = loop;
        this.provider = provider;
    }

    Network network() {
        HttpClient client = Stub.of(
                HttpClient.class,
                (method, given) -> method.equals("request") ? connect((RequestOptions) given[0]) : null);
        HttpClientBuilder builder =
                Stub.of(HttpClientBuilder.class, (method, given) -> method.equals("build") ? client : null);
        return Network.direct(
                Stub.of(Vertx.class, (method, given) -> method.equals("httpClientBuilder") ? builder : null));
    }

    /** The provider sees every connection close, and the process hears and sends nothing more. */
    void cut() {
        cut = true;
        List.copyOf(open).forEach(Connection::close);
    }

    private Future<HttpClientRequest> connect(RequestOptions target) {
        Promise<HttpClientRequest> connected = Promise.promise();
        loop.at(loop.now() + stage.random.nextInt(3), () -> connected.complete(new Connection(target).request));
        return connected.future();
    }

    @SuppressWarnings("unchecked") // The stubs' arguments have the types of Vert.x's methods.
    private final class Connection {
        final HttpClientRequest request = Stub.of(HttpClientRequest.class, this::onRequest);

        private final RequestOptions target;
        private final MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        private final Buffer body = Buffer.buffer();
        private final Promise<HttpClientResponse> response = Promise.promise();
        private final Map<String, Handler<Object>> handlers = new HashMap<>();
        private UnreliableProvider.@Nullable Exchange exchange;

        Connection(RequestOptions target) {
            this.target = target;
            if (target.getHeaders() != null) {
                headers.addAll(target.getHeaders());
            }
        }

        private @Nullable Object onRequest(String method, Object[] given) {
            return switch (method) {
                case "headers" -> headers;
                case "version" -> HttpVersion.HTTP_1_1;
                case "response" -> response.future();
                case "write" -> write(given);
                case "end" -> write(given).onSuccess(written -> send());
                case "send" -> write(given).onSuccess(written -> send()).compose(written -> response.future());
                case "reset" -> close().succeeded();
                case "connection" ->
                    Stub.of(HttpConnection.class, (name, none) -> name.equals("close") ? close() : null);
                default -> null;
            };
        }

        private @Nullable Object onResponse(String method, Object[] given) {
            return switch (method) {
                case "statusCode" -> exchange.status;
                case "headers" -> exchange.headers();
                case "getHeader" -> exchange.headers().get(given[0].toString());
                case "version" -> HttpVersion.HTTP_1_1;
                case "request" -> request;
                case "handler", "endHandler", "exceptionHandler" -> {
                    handlers.put(method, (Handler<Object>) given[0]);
                    yield null;
                }
                default -> null;
            };
        }

        private Future<Void> write(Object @Nullable [] given) {
            if (given != null) {
                body.appendBuffer((Buffer) given[0]);
            }
            return Future.succeededFuture();
        }

        private void send() {
            if (!cut) {
                open.add(this);
                exchange = provider.receive(
                        target.getMethod().name(), target.getURI().replace(SENDER, process), headers, body.toString());
                loop.at(loop.now() + exchange.delayMs, this::answer);
            }
        }

        private void answer() {
            if (exchange.isOver()) {
                return;
            }
            if (exchange.status > 0) {
                response.complete(Stub.of(HttpClientResponse.class, this::onResponse));
                tell("handler", Buffer.buffer(exchange.body));
            }
            switch (exchange.ending) {
                case COMPLETE -> {
                    exchange.end(true);
                    open.remove(this);
                    tell("endHandler", null);
                }
                case STALL -> loop.at(loop.now() + UnreliableProvider.STALL_MS, this::breakOff);
                case RESET -> breakOff();
            }
        }

        private void breakOff() {
            if (!exchange.isOver()) {
                close();
                var broken = new IOException("Connection reset");
                if (!response.tryFail(broken)) {
                    tell("exceptionHandler", broken);
                }
            }
        }

        private void tell(String handler, @Nullable Object news) {
            handlers.getOrDefault(handler, unheard -> {}).handle(news);
        }

        private Future<Void> close() {
            if (open.remove(this)) {
                exchange.end(false);
            }
            return Future.succeededFuture();
        }
    }
}
