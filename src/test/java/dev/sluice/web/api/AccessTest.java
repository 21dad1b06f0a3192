package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.said;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import io.quarkus.test.junit.QuarkusTest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With no keys set, only this machine's own programs and pages may call. */
@QuarkusTest
class AccessTest extends HttpTest {
    @ParameterizedTest
    @CsvSource({
        "Host, elsewhere.example",
        "Host, localhost.elsewhere.example",
        "Host, 127.0.0.1.elsewhere.example:8080",
        "Origin, https://elsewhere.example",
        "Origin, http://localhost.elsewhere.example",
        "Origin, null"
    })
    void aForeignHostOrOriginCanNeitherSpendNorRead(String header, String value) {
        Client foreign = api.with(header, value);

        foreign.post("/api/tasks", chat("a")).expectProblem(403, header);
        foreign.get("/api/tasks").expectProblem(403);
        foreign.get("/api/events").expectProblem(403);

        assertThat(api.ids(inGroup)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost", "127.0.0.1", "[::1]"})
    void aPageOfItsOwnIsLetIn(String host) {
        String authority = host + ":" + api.uri("/").getPort();

        JsonNode task = api.with("Host", authority)
                .with("Origin", "http://" + authority)
                .complete(chat("a"));

        assertThat(said(task)).isEqualTo("a");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/q/health", "/q/health/live", "/q/health/ready"})
    void healthIsUp(String path) {
        assertThat(api.get(path).expect(200).path("status").asText()).isEqualTo("UP");
    }
}
