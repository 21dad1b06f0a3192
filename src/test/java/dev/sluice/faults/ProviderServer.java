package dev.sluice.faults;

import dev.sluice.testing.Ending;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerRequest;

/** Serves the {@link UnreliableProvider} on loopback. */
final class ProviderServer implements AutoCloseable {
    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final UnreliableProvider provider;
    private final int port;

    ProviderServer(UnreliableProvider provider) {
        this.provider = provider;
        this.port = vertx.createHttpServer()
                .requestHandler(request -> request.body().onSuccess(body -> answer(request, body.toString())))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    String url() {
        return "http://127.0.0.1:" + port;
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private void answer(HttpServerRequest request, String body) {
        UnreliableProvider.Exchange exchange =
                provider.receive(request.method().name(), request.uri(), request.headers(), body);
        request.response().closeHandler(closed -> exchange.end(false)).headers().addAll(exchange.headers());
        vertx.setTimer(exchange.delayMs, due -> {
            if (exchange.isOver()) {
                return;
            } else if (exchange.ending == Ending.STALL) {
                vertx.setTimer(
                        UnreliableProvider.STALL_MS,
                        over -> request.connection().close());
            } else {
                exchange.end(exchange.ending == Ending.COMPLETE);
            }
            exchange.ending.send(request, exchange.status, exchange.body);
        });
    }
}
