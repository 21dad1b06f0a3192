package dev.sluice.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkSettingsTest {
    private static @Nullable Proxy proxyFor(String host, int port, String... variables) {
        Map<String, String> environment = new HashMap<>();
        for (int i = 0; i < variables.length; i += 2) {
            environment.put(variables[i], variables[i + 1]);
        }
        return NetworkSettings.of(environment, null).proxyFor(port == 443, host, port);
    }

    @Test
    void eachSchemeHasItsVariableAndLowerCaseComesFirst() {
        assertThat(proxyFor("a.test", 443, "HTTPS_PROXY", "tls:1", "HTTP_PROXY", "plain:2"))
                .hasToString("tls:1");
        assertThat(proxyFor("a.test", 80, "HTTPS_PROXY", "tls:1", "http_proxy", "plain:2"))
                .hasToString("plain:2");
        assertThat(proxyFor("a.test", 443, "HTTPS_PROXY", "upper:1", "https_proxy", "lower:2"))
                .hasToString("lower:2");
        assertThat(proxyFor("a.test", 443, "HTTPS_PROXY", "upper:1", "https_proxy", ""))
                .hasToString("upper:1");
        assertThat(proxyFor("a.test", 443, "HTTP_PROXY", "plain:2")).isNull();
        assertThat(proxyFor("a.test", 443, "https_proxy", "tls:1", "no_proxy", "a.test"))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http://gate.test:3128/ | gate.test | 3128 | | ''
            HTTP://my_gate | my_gate | 80 | | ''
            [fd00::1]:8080 | fd00::1 | 8080 | | ''
            http://CORP%5Cada:p%40ss+1@gate:1 | gate | 1 | CORP\\ada | p@ss+1
            http://ada@corp.test:a@b/c:100%${x}@gate:1 | gate | 1 | ada@corp.test | a@b/c:100%${x}
            token@gate:1 | gate | 1 | token | ''
            """)
    void aProxysUrlIsReadAsPeopleWriteIt(String url, String host, int port, String user, String password) {
        assertThat(proxyFor("a.test", 443, "HTTPS_PROXY", url)).isEqualTo(new Proxy(host, port, user, password));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "socks5://ada:hunter22@gate:1080",
                "https://ada:hunter22@gate",
                "http://ada:hunter22@gate:70000",
                "http://ada:hunter22@gate/proxy.pac",
                "http://ada:hunter22@"
            })
    void aWrongUrlIsRefusedAndNotQuoted(String url) {
        assertThatThrownBy(() -> proxyFor("a.test", 443, "https_proxy", url))
                .hasMessageStartingWith("HTTPS_PROXY must be the URL of an HTTP proxy")
                .hasMessageNotContaining("hunter22");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '' | LocalHost | true
            '' | llm.localhost. | true
            '' | 127.8.9.10 | true
            '' | [::1] | true
            '' | [::ffff:127.0.0.1] | true
            '' | localhost.corp.test | false
            '' | 127.0.0.1.corp.test | false
            '' | 10.0.0.1 | false
            * | any.test | true
            corp.test | corp.test | true
            other.test, CORP.test | llm.eu.corp.test | true
            .corp.test | corp.test | true
            *.corp.test other.test | llm.corp.test | true
            corp.test | evilcorp.test | false
            corp.test:443 | llm.corp.test | true
            corp.test:8443 | llm.corp.test | false
            10.0.0.0/8 | 10.200.1.1 | true
            10.0.0.0/8 | 11.0.0.1 | false
            10.0.0.0/8 | [fd00::1] | false
            0.1 | 10.0.0.1 | false
            fd00::/16 | [fd00::7] | true
            [fd00::7]:443 | [fd00:0::7] | true
            <local>,10.0.0.0/x,, | llm.corp.test | false
            """)
    void loopbackAndNoProxyAreReachedDirectly(String noProxy, String host, boolean direct) {
        assertThat(proxyFor(host, 443, "HTTPS_PROXY", "gate:1", "NO_PROXY", noProxy) == null)
                .isEqualTo(direct);
    }

    @Test
    void aFileWithoutCertificatesIsRefused() throws IOException {
        Path file = Scratch.folder("ca").resolve("ca.pem");
        assertThatThrownBy(() -> NetworkSettings.of(Map.of(), file))
                .hasMessageStartingWith("SLUICE_CA_FILE cannot be read");
        for (String text : List.of("", "not a certificate")) {
            Files.writeString(file, text);
            assertThatThrownBy(() -> NetworkSettings.of(Map.of(), file))
                    .hasMessageStartingWith("SLUICE_CA_FILE must hold certificates");
        }
    }
}
