package dev.sluice.testing;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Other tests conclude things from what the mock logs, so the log has to be right. */
class MockProviderTest {
    @AutoClose
    private final MockProvider provider = new MockProvider();

    private final Client client = new Client(URI.create(provider.url()).getPort());

    @Test
    void logsAnAnsweredCallAsNotClosedEarly() {
        String prompt = "nul \0 lone \ud83d";
        Answer answer = client.withKey("k").post("/v1/chat/completions", chatInput("m", prompt));

        assertThat(answer.expect(200).at("/choices/0/message/content").asText()).isEqualTo(prompt);
        Call call = provider.calls("m").get(0);
        assertThat(call.header("authorization")).isEqualTo("Bearer k");
        assertThat(call.answeredAt()).isNotNull();
        assertThat(call.closedEarly()).isFalse();
    }

    @Test
    void seesACallerHangUpMidBody() {
        provider.on(call -> true, call -> Reply.events(List.of("1", "2")).restAfter(new Latch()));
        try (SseReader stream = client.stream("/v1/anything")) {
            assertThat(stream.next().raw()).isEqualTo("data: 1\n\n");
            assertThat(provider.calls().get(0).inFlight()).isTrue();
        }
        eventually(() -> assertThat(provider.calls().get(0).closedEarly()).isTrue());
    }

    @Test
    void aResetIsNotACleanEnd() {
        var latch = new Latch();
        provider.on(
                call -> true,
                call -> Reply.events(List.of("1", "2")).restAfter(latch).thenReset());
        try (SseReader stream = client.stream("/v1/anything")) {
            latch.release();
            assertThat(stream.next(2)).extracting(frame -> frame.json().asInt()).containsExactly(1, 2);
            assertThatThrownBy(stream::nextOrEnd).isInstanceOf(UncheckedIOException.class);
        }
    }
}
