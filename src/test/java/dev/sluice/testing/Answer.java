package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.json.Json;
import io.restassured.http.Headers;
import org.jspecify.annotations.Nullable;

/** What Sluice answered to one call. */
public record Answer(int status, Headers headers, byte[] body) {
    public String text() {
        return new String(body, UTF_8);
    }

    public JsonNode json() {
        return Json.tree(body);
    }

    public @Nullable String header(String name) {
        return headers.getValue(name);
    }

    /** Checks the status and returns the JSON body. */
    public JsonNode expect(int expectedStatus) {
        assertThat(status).as(() -> "status of %.2000s".formatted(text())).isEqualTo(expectedStatus);
        return json();
    }

    /** Checks that this is an RFC 9457 problem whose {@code detail} mentions each of these, and returns it. */
    public JsonNode expectProblem(int expectedStatus, String... mentions) {
        JsonNode problem = expect(expectedStatus);
        assertThat(header("Content-Type")).startsWith("application/problem+json");
        assertThat(problem.path("status").asInt()).isEqualTo(expectedStatus);
        assertThat(problem.path("title").asText()).isNotBlank();
        assertThat(problem.path("detail").asText()).isNotBlank();
        for (String mention : mentions) {
            assertThat(problem.path("detail").asText()).contains(mention);
        }
        return problem;
    }
}
