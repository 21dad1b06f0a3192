package dev.sluice.web.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.SseReader;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;

/** What the dashboard needs of the server. These run without a browser. */
@QuarkusTest
class OverviewTest extends HttpTest {
    private JsonNode ownQueue(SseReader.Frame frame) {
        return StreamSupport.stream(frame.json().path("queues").spliterator(), false)
                .filter(queue -> queue.path("name").asText().equals(name))
                .findFirst()
                .orElseGet(() -> frame.json().path("absent"));
    }

    private JsonNode awaitQueue(SseReader stream, String pointer, String value) {
        List<SseReader.Frame> frames =
                stream.until(frame -> ownQueue(frame).at(pointer).asText().equals(value));
        return ownQueue(frames.get(frames.size() - 1));
    }

    @Test
    void followsAQueueAndGoesOnWhenItIsDone() {
        api.setQueue(name, "paused", true);
        api.submitAll(chats(3));
        try (SseReader stream = api.stream("/api/overview")) {
            JsonNode waiting = awaitQueue(stream, "/progress/waiting/reason", "paused");
            assertThat(waiting.at("/counts/queued").asInt()).isEqualTo(3);

            api.setQueue(name, "paused", false);
            JsonNode idle = awaitQueue(stream, "/counts/completed", "3");
            assertThat(idle.path("progress").isNull()).isTrue();

            SseReader.Frame later = stream.next();
            assertThat(later.event()).isEqualTo("overview");
            assertThat(later.json().path("providers").findValuesAsText("model")).contains(model);
        }
    }

    @Test
    void servesThePageAndAllItNamesUnderAStrictPolicy() {
        Answer page = api.get("/");
        assertThat(page.header("Content-Security-Policy"))
                .contains("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
                .doesNotContain("unsafe");
        List<String> files = Pattern.compile("(?:src|href)=\"([^\"]+)\"")
                .matcher(page.text())
                .results()
                .map(match -> "/" + match.group(1))
                .toList();
        assertThat(files).isNotEmpty().allSatisfy(path -> {
            Answer file = api.get(path);
            assertThat(file.status()).isEqualTo(200);
            assertThat(file.header("X-Content-Type-Options")).isEqualTo("nosniff");
            assertThat(file.header("Cache-Control")).isEqualTo("no-cache");
        });
    }
}
