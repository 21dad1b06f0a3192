package dev.sluice.provider.transport;

import static dev.sluice.testing.Patience.LIMIT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.NetworkSettings;
import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Endpoint;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.HttpProxy;
import dev.sluice.testing.ManualScheduler;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.PrivateAuthority;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.impl.VertxBuilder;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests to hosts under {@code .test}. The proxy and the resolver here both take every name for 127.0.0.1. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class NetworkTest {
    private final PrivateAuthority authority = new PrivateAuthority();
    private final Path caFile = authority.certificateFile();
    private final MockProvider secure = new MockProvider(authority.server(1));
    private final MockProvider plain = new MockProvider();
    private final List<String> lookedUp = new CopyOnWriteArrayList<>();
    private final Vertx vertx = new VertxBuilder(new VertxOptions().setEventLoopPoolSize(1))
            .init()
            .findTransport(new OutboundTransport(host -> {
                lookedUp.add(host);
                return InetAddress.getByAddress(host, new byte[] {127, 0, 0, 1});
            }))
            .vertx();
    private final Scheduler loop = new ManualScheduler(0);
    private HttpProxy proxy;

    @BeforeEach
    void startProxy() {
        proxy = new HttpProxy();
        lookedUp.clear();
    }

    @AfterEach
    void stopProxy() {
        proxy.close();
    }

    @AfterAll
    void stop() {
        secure.close();
        plain.close();
        vertx.close();
    }

    @Test
    void tlsGoesThroughOneTunnelToANameThatOnlyTheProxyLooksUp() {
        Provider provider = at("https://llm.corp.test", secure, Map.of("HTTPS_PROXY", proxy.url()), caFile);

        assertThat(ask(provider).verdict().message()).isNull();
        assertThat(ask(provider).verdict().message()).isNull();

        assertThat(proxy.asked()).containsExactly("CONNECT llm.corp.test:" + secure.port());
        assertThat(lookedUp).isEmpty();
        assertThat(secure.calls()).allMatch(call -> call.header("proxy-authorization") == null);
    }

    @Test
    void plainHttpIsHandedToItsProxyOnAConnectionOfItsOwn() {
        Provider provider = at("http://llm.corp.test", plain, Map.of("http_proxy", proxy.url()), null);

        assertThat(ask(provider).status()).isEqualTo(200);
        assertThat(ask(provider).status()).isEqualTo(200);

        assertThat(proxy.asked())
                .hasSize(2)
                .containsOnly("POST http://llm.corp.test:" + plain.port() + "/v1/chat/completions");
    }

    @Test
    void loopbackAndExemptHostsNeverMeetTheProxy() {
        var variables = Map.of("HTTP_PROXY", proxy.url(), "HTTPS_PROXY", proxy.url(), "NO_PROXY", ".corp.test");

        assertThat(ask(at("http://127.0.0.1", plain, variables, null)).status()).isEqualTo(200);
        assertThat(ask(at("https://llm.corp.test", secure, variables, caFile)).status())
                .isEqualTo(200);

        assertThat(proxy.asked()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void aWrongLoginIsAFailureToConnectThatKeepsThePasswordToItself(String scheme) {
        var variables = Map.of(scheme + "_proxy", proxy.url("ada:hunter22@"));

        Exchange.Answer answer = ask(at(scheme + "://llm.corp.test", secure, variables, caFile));

        assertThat(answer.verdict().errorCode()).isEqualTo("connection");
        assertThat(answer.verdict().message()).contains("proxy", "credentials").doesNotContain("hunter22");
        assertThat(answer.maybeProcessed()).isFalse();
        assertThat(answer.body()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void aProxysRefusalIsToldWithoutItsCredentials(String scheme) {
        var variables = Map.of(scheme + "_proxy", proxy.url());

        Exchange.Answer answer = ask(at(scheme + "://" + HttpProxy.BLOCKED, secure, variables, caFile));

        assertThat(answer.verdict().message() + new String(answer.body(), UTF_8))
                .contains("403")
                .doesNotContain(HttpProxy.TOKEN, HttpProxy.PASSWORD);
    }

    @Test
    void aFailureOfTlsSaysWhy() {
        for (var variables : List.of(Map.<String, String>of(), Map.of("HTTPS_PROXY", proxy.url()))) {
            assertThat(failureOf(at("https://llm.corp.test", secure, variables, null)))
                    .contains("not signed by an authority that Sluice trusts", "SLUICE_CA_FILE");
            assertThat(failureOf(at("https://llm.other.test", secure, variables, caFile)))
                    .contains("TLS failed", "matching llm.other.test");
        }
        assertThat(failureOf(at("https://llm.corp.test", plain, Map.of(), caFile)))
                .contains("does not speak TLS");
        try (var expired = new MockProvider(authority.server(10))) {
            assertThat(failureOf(at("https://llm.corp.test", expired, Map.of(), caFile)))
                    .contains("has expired");
        }
    }

    private Provider at(String origin, MockProvider mock, Map<String, String> variables, @Nullable Path trusted) {
        return new Provider(
                ProviderSettings.of("p", Map.of("base-url", origin + ":" + mock.port() + "/v1")),
                new Network(vertx, NetworkSettings.of(variables, trusted)));
    }

    private @Nullable String failureOf(Provider provider) {
        return ask(provider).verdict().message();
    }

    private Exchange.Answer ask(Provider provider) {
        var memory = new MemoryBudget(loop, 1 << 30).claim(MemoryBudget.Use.RELAYED);
        return new Exchange(Endpoint.CHAT, loop, memory, null)
                .send(provider, "m", Json.bytes(Bodies.chatInput("m", "hello")), 1, () -> {}, meters -> {})
                .await()
                .atMost(LIMIT);
    }
}
