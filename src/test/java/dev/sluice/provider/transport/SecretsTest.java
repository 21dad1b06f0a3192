package dev.sluice.provider.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.ProviderSettings;
import dev.sluice.provider.wire.WireFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
    private static final String KEY = "ABSKQmVkcm9j/a0FQSUtl+eS1hYmM=";
    private static final String URL = "http://localhost/v1";

    @ParameterizedTest
    @ValueSource(
            strings = {
                KEY,
                "ABSKQmVkcm9j\\/a0FQSUtl+eS1hYmM=",
                "ABSKQmVkcm9j/a0FQSUtl\\u002BeS1hYmM\\u003d",
                "ABSKQmVkcm9j\\\\\\/a0FQSUtl\\\\u002beS1hYmM=",
                "ABSKQmVkcm9j%2Fa0FQSUtl%2beS1hYmM%3D"
            })
    void aKeyIsRemovedHoweverItIsEscaped(String spelling) {
        assertThat(clean(URL, KEY, "{\"m\":\"é " + spelling + "\"}", false)).isEqualTo("{\"m\":\"é [key]\"}");
    }

    @Test
    void aKeyInTheQueryIsRemovedFromErrors() {
        String url = URL + "?api-version=2025-04-01-preview&code=" + KEY.replace("=", "%3D");

        assertThat(clean(url, "unused", "Cannot POST " + url, true))
                .isEqualTo("Cannot POST " + URL + "?api-version=2025-04-01-preview&code=[key]");
    }

    @Test
    void anAnswerKeepsWordsThatOnlyResembleASecret() {
        String answer = "ollama runs a-deployment-with-a-long-name, not ABSKQmVkcm9j";

        assertThat(clean(URL + "?deployment=a-deployment-with-a-long-name", "ollama", answer, false))
                .isEqualTo(answer);
        assertThat(clean(URL, KEY, answer, true)).isEqualTo(answer);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "data: {\"error\":{\"message\":\"No such key: hunter22\"}}",
                "event: error\r\ndata: {\"message\":\"No such key: hunter22\"}",
                "data: No such key: hunter22",
                "{\"error\":\"No such key: hunter22\"}"
            })
    void aStreamedErrorIsCleanedAsStrictlyAsAWholeOne(String error) {
        String answer = "data: {\"choices\":[{\"delta\":{\"content\":\"hunter22\"}}]}\n\n";
        var stream = new StreamedAnswer(secrets(URL, "hunter22"), WireFormat.OPENAI, data -> false);

        assertThat(stream.read((answer + error).getBytes(UTF_8)))
                .hasToString(answer + error.replace("hunter22", "[key]"));
        assertThat(String.valueOf(stream.failure())).doesNotContain("hunter22");
    }

    private static Secrets secrets(String url, String key) {
        return new Secrets(ProviderSettings.of("p", Map.of("base-url", url)), List.of(key), null);
    }

    private static String clean(String url, String key, String body, boolean error) {
        return new String(secrets(url, key).removedFrom(body.getBytes(UTF_8), error), UTF_8);
    }
}
