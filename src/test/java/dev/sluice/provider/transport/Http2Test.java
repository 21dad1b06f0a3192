package dev.sluice.provider.transport;

import static dev.sluice.testing.Patience.LIMIT;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.NetworkSettings;
import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Money;
import dev.sluice.model.Tier;
import dev.sluice.request.Billing;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.PrivateAuthority;
import io.netty.handler.codec.http2.Http2Error;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.impl.VertxBuilder;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Requests over TLS to a server that holds each until the test answers it. All share one event loop. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class Http2Test {
    private static final int STREAMS = 10;

    private final PrivateAuthority authority = new PrivateAuthority();
    private final Path caFile = authority.certificateFile();
    private final HttpServerOptions tls = authority.server(1);
    private final Vertx vertx = new VertxBuilder(new VertxOptions().setEventLoopPoolSize(1))
            .init()
            .findTransport(new OutboundTransport(host -> InetAddress.getByAddress(host, new byte[] {127, 0, 0, 1})))
            .vertx();
    private final Context context = vertx.getOrCreateContext();
    private final Scheduler loop = new Timeless();
    private List<HttpServerRequest> arrived;
    private Set<HttpConnection> connections;
    private MemoryBudget memory;
    private Network network;

    private record Asked(Exchange exchange, CompletableFuture<Exchange.Answer> ending) {
        Exchange.Answer answer() {
            assertThat(ending).succeedsWithin(LIMIT);
            return ending.join();
        }
    }

    @BeforeEach
    void begin() {
        arrived = new CopyOnWriteArrayList<>();
        connections = ConcurrentHashMap.newKeySet();
        memory = new MemoryBudget(loop, 64 << 20);
        network = new Network(vertx, NetworkSettings.of(Map.of(), caFile));
    }

    @AfterAll
    void stop() {
        vertx.close();
    }

    @Test
    void aBurstKeepsToTheLimitOnStreamsAndOpensOnlyTheConnectionsThatItFills() {
        Provider provider = offeringHttp2();
        Asked first = ask(provider);
        arrival(0);

        List<Asked> burst =
                Stream.generate(() -> ask(provider)).limit(6 * STREAMS - 1).toList();
        arrival(burst.size());

        assertThat(arrived.stream().collect(Collectors.groupingBy(HttpServerRequest::connection)))
                .hasSizeBetween(6, 7)
                .allSatisfy((connection, streams) -> assertThat(streams).hasSizeLessThanOrEqualTo(STREAMS));
        assertThat(provider.footprint().sockets()).isEqualTo(Footprint.A_SOCKET / STREAMS);
        arrived.forEach(request -> answer(request, "fine"));
        assertThat(first.answer().status()).isEqualTo(200);
        assertThat(burst).allMatch(asked -> asked.answer().status() == 200);
    }

    @Test
    void http1IsUsedWhereHttp2IsNotOfferedOrNotWanted() {
        for (Provider provider : List.of(serve(tls, true), serve(http2(), false))) {
            arrived.clear();
            Asked asked = ask(provider);
            assertThat(arrival(0).version()).isEqualTo(HttpVersion.HTTP_1_1);
            answer(arrival(0), "fine");

            assertThat(asked.answer().status()).isEqualTo(200);
            assertThat(provider.footprint()).isEqualTo(Footprint.ALONE);
        }
    }

    @Test
    void aRequestThatIsAbandonedIsResetAndItsNeighbourGoesOn() {
        Provider provider = offeringHttp2();
        Asked abandoned = ask(provider);
        HttpServerRequest first = arrival(0);
        Asked neighbour = ask(provider);
        assertThat(arrival(1).connection()).isSameAs(first.connection());

        loop.execute(() -> abandoned.exchange.abort("cancelled"));
        eventually(() -> assertThat(first.response().closed()).isTrue());
        answer(arrival(1), "fine");

        assertThat(abandoned.answer().maybeProcessed()).isTrue();
        assertThat(neighbour.answer().status()).isEqualTo(200);
    }

    @Test
    void aRefusedStreamGoesAgainAndCostsNothing() {
        Provider provider = offeringHttp2();
        Asked once = ask(provider);
        reset(arrival(0), Http2Error.REFUSED_STREAM);
        answer(arrival(1), "fine");
        assertThat(once.answer().status()).isEqualTo(200);

        Asked always = ask(provider);
        Stream.of(2, 3, 4).forEach(n -> reset(arrival(n), Http2Error.REFUSED_STREAM));

        assertThat(always.answer().verdict().errorCode()).isEqualTo("connection");
        assertThat(always.answer().maybeProcessed()).isFalse();
        assertThat(Billing.costOf(provider, "m", Endpoint.CHAT, always.answer(), Tier.STANDARD))
                .isEqualTo(Money.ZERO);
    }

    @Test
    void anyOtherResetMayHaveBeenBilledAndIsNotSentAgain() {
        Provider provider = offeringHttp2();
        Asked asked = ask(provider);

        reset(arrival(0), Http2Error.INTERNAL_ERROR);

        assertThat(asked.answer().maybeProcessed()).isTrue();
        assertThat(Billing.costOf(provider, "m", Endpoint.CHAT, asked.answer(), Tier.STANDARD))
                .isNull();
        assertThat(arrived).hasSize(1);
    }

    @Test
    void afterAGoAwayWhatItNamesIsAnsweredOrMayBeBilledAndTheRestMovesOn() {
        Provider provider = offeringHttp2();
        Asked finished = ask(provider);
        HttpConnection ending = arrival(0).connection();
        Asked lost = ask(provider);
        int last = arrival(1).streamId();
        Asked moved = ask(provider);
        arrival(2);

        loop.execute(() -> ending.goAway(0, Integer.MAX_VALUE).goAway(0, last));
        assertThat(arrival(3).connection()).isNotSameAs(ending);
        answer(arrival(3), "moved");
        answer(arrival(0), "long".repeat(50_000));

        assertThat(moved.answer().status()).isEqualTo(200);
        assertThat(finished.answer().verdict().errorCode()).isNull();
        loop.execute(ending::close);
        assertThat(lost.answer().maybeProcessed()).isTrue();
        assertThat(arrived).hasSize(4);
    }

    @ParameterizedTest
    @EnumSource(names = {"CHAT", "EMBEDDINGS"})
    void anAnswerWithNoRoomStaysWithTheProviderAndHoldsUpNoOther(Endpoint endpoint) {
        Provider provider = offeringHttp2();
        MemoryBudget.Claim all = memory.claim(MemoryBudget.Use.TASKS);
        all.set(all.room());
        MemoryBudget.Claim smallAnswers = memory.claim(MemoryBudget.Use.ANSWERS);
        smallAnswers.set(MemoryBudget.SMALL_CLAIM_BYTES);
        String text = new Random(1)
                .ints(3 << 20, 'a', 'z')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        Asked large = ask(provider, endpoint);
        answer(arrival(0), text);
        eventually(() -> assertThat(smallAnswers.keepsOthersWaiting()).isTrue());

        Asked small = ask(provider);
        answer(arrival(1), "fine");
        assertThat(small.answer().status()).isEqualTo(200);
        assertThat(arrival(1).connection()).isSameAs(arrival(0).connection());
        assertThat(large.ending).isNotDone();
        smallAnswers.release();

        assertThat(Json.tree(large.answer().body()).findValue("content").asText())
                .isEqualTo(text);
    }

    @Test
    void idleConnectionsToOneProviderMakeWayForAnothersAtTheLimitOnOpenFiles() {
        network = new Network(vertx, NetworkSettings.of(Map.of(), caFile), 8);
        int most = network.mostSockets();
        for (Provider provider : List.of(serve(tls, true), serve(tls, true))) {
            arrived.clear();
            List<Asked> all = Stream.generate(() -> ask(provider)).limit(most).toList();
            arrival(most - 1);
            eventually(() -> assertThat(connections).hasSize(most));
            arrived.forEach(request -> answer(request, "fine"));
            assertThat(all).allMatch(asked -> asked.answer().status() == 200);
        }
    }

    private HttpServerOptions http2() {
        return new HttpServerOptions(tls)
                .setUseAlpn(true)
                .setCompressionSupported(true)
                .setInitialSettings(new Http2Settings().setMaxConcurrentStreams(STREAMS));
    }

    private Provider offeringHttp2() {
        return serve(http2(), true);
    }

    private Provider serve(HttpServerOptions options, boolean wantHttp2) {
        List<HttpServerRequest> requests = arrived;
        Set<HttpConnection> open = connections;
        int port = vertx.createHttpServer(options)
                .connectionHandler(connection -> open.add(connection.closeHandler(closed -> open.remove(connection))))
                .requestHandler(request -> request.body().onSuccess(body -> requests.add(request)))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
        var settings = Map.of("base-url", "https://llm.corp.test:" + port + "/v1", "http2", String.valueOf(wantHttp2));
        return new Provider(ProviderSettings.of("p", settings), network);
    }

    private Asked ask(Provider provider) {
        return ask(provider, Endpoint.CHAT);
    }

    private Asked ask(Provider provider, Endpoint endpoint) {
        var exchange = new Exchange(endpoint, loop, memory.claim(MemoryBudget.Use.ANSWERS), null);
        return new Asked(
                exchange,
                exchange.send(provider, "m", Json.bytes(Bodies.chatInput("m", "hello")), 1, () -> {}, meters -> {})
                        .runSubscriptionOn(loop)
                        .subscribeAsCompletionStage());
    }

    private HttpServerRequest arrival(int index) {
        eventually(() -> assertThat(arrived).hasSizeGreaterThan(index));
        return arrived.get(index);
    }

    private void answer(HttpServerRequest request, String content) {
        String body = "{\"choices\":[{\"message\":{\"content\":\"" + content + "\"},\"finish_reason\":\"stop\"}]}";
        loop.execute(() -> request.response().end(body));
    }

    private void reset(HttpServerRequest request, Http2Error error) {
        loop.execute(() -> request.response().reset(error.code()));
    }

    /** The event loop, on which no time passes. */
    private final class Timeless implements Scheduler {
        @Override
        public long now() {
            return 0;
        }

        @Override
        public void execute(Runnable action) {
            context.runOnContext(turn -> action.run());
        }

        @Override
        public Timer at(long time, Runnable action) {
            return () -> {};
        }
    }
}
