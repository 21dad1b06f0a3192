package dev.sluice.provider.transport;

import static dev.sluice.testing.Patience.LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.impl.VertxBuilder;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OutboundTransportTest {
    private final List<String> asked = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> slowAnswer = new CompletableFuture<>();
    private final Vertx vertx = new VertxBuilder(new VertxOptions().setEventLoopPoolSize(1))
            .init()
            .findTransport(new OutboundTransport(this::resolve))
            .vertx();
    private final HttpClient client = vertx.createHttpClient();
    private final int port = vertx.createHttpServer()
            .requestHandler(
                    request -> request.response().end(request.authority().host()))
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort();

    @AfterEach
    void stop() {
        slowAnswer.complete(null);
        vertx.close();
    }

    @Test
    void aSlowNameHoldsUpNoOtherAndIsAskedForOnce() {
        List<CompletableFuture<String>> slow =
                Stream.generate(() -> get("slow.test")).limit(4).toList();

        assertThat(get("quick.test")).succeedsWithin(LIMIT).isEqualTo("quick.test");
        assertThat(slow).noneMatch(CompletableFuture::isDone);

        slowAnswer.complete(null);
        slow.forEach(answer -> assertThat(answer).succeedsWithin(LIMIT).isEqualTo("slow.test"));
        assertThat(asked).containsExactlyInAnyOrder("slow.test", "quick.test");
    }

    @Test
    void anUnknownNameFailsItsRequestAndIsAskedForAgain() {
        assertThat(get("new.test"))
                .failsWithin(LIMIT)
                .withThrowableThat()
                .withCauseInstanceOf(UnknownHostException.class);

        assertThat(get("new.test")).succeedsWithin(LIMIT).isEqualTo("new.test");
    }

    private InetAddress resolve(String host) throws UnknownHostException {
        boolean first = !asked.contains(host);
        asked.add(host);
        if (host.equals("slow.test")) {
            slowAnswer.join();
        } else if (host.equals("new.test") && first) {
            throw new UnknownHostException(host);
        }
        return InetAddress.getByAddress(host, new byte[] {127, 0, 0, 1});
    }

    private CompletableFuture<String> get(String host) {
        Future<String> body = client.request(HttpMethod.GET, port, host, "/")
                .compose(request -> request.send().compose(HttpClientResponse::body))
                .map(Object::toString);
        return body.toCompletionStage().toCompletableFuture();
    }
}
