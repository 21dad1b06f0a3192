package dev.sluice.pipeline.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.sluice.model.Endpoint;
import dev.sluice.pipeline.structured.ChatCall;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.testing.HttpTest;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** The codec takes its mapper from the running service. */
@QuarkusTest
class BodyFramesTest extends HttpTest {
    private static final List<String> PIECES =
            List.of("a", "b", "\"", "\\", "\n", "\0", "\"}],\"model\":\"x", "漢", "😀", "😀".substring(0, 1));

    @Test
    void aFramedPromptIsTheRequestComposedWhole() {
        var random = new Random(1);
        var frames = new BodyFrames();
        for (int i = 0; i < 500; i++) {
            String system = random.nextBoolean() ? "a" : "Say \"b\".";
            ResponseFormat format = random.nextBoolean() ? ResponseFormat.JSON : null;
            var prompt = new StringBuilder("x");
            random.ints(random.nextInt(20), 0, PIECES.size()).forEach(piece -> prompt.append(PIECES.get(piece)));
            Function<String, byte[]> compose = text -> new ChatCall(
                            "m",
                            List.of(SystemMessage.from(system), UserMessage.from(text)),
                            Map.of("stop", "a"),
                            false)
                    .body(format);

            ComposedRequest framed = frames.around(system, format, prompt.toString(), compose);
            var whole = ComposedRequest.of(Endpoint.CHAT, compose.apply(prompt.toString()));
            assertThat(framed.body()).isEqualTo(whole.body());
            assertThat(framed.estimate()).isEqualTo(whole.estimate());
        }
    }
}
