package dev.sluice.pipeline.steps;

import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestShape;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.support.json.Json;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The bytes around the prompt in the requests of a step whose rows differ in nothing else. Composing each request whole
 * took a fifth of all that a job's row allocates. Any thread may call.
 */
public final class BodyFrames {
    private record Setting(String system, @Nullable ResponseFormat format) {}

    private record Frame(byte[] before, byte[] after, RequestShape withoutPrompt) {}

    private final Map<Setting, Frame> frames = new ConcurrentHashMap<>();

    /** The same bytes as {@code compose} gives for this prompt. */
    ComposedRequest around(
            String system, @Nullable ResponseFormat format, String prompt, Function<String, byte[]> compose) {
        Frame frame = frames.computeIfAbsent(new Setting(system, format), absent -> frameOf(compose));
        byte[] quoted = Json.write(json -> json.writeString(prompt));
        byte[] body = ByteBuffer.allocate(frame.before.length + quoted.length + frame.after.length)
                .put(frame.before)
                .put(quoted)
                .put(frame.after)
                .array();
        return new ComposedRequest(
                Endpoint.CHAT, body, frame.withoutPrompt.withText(prompt).target(Endpoint.CHAT, body.length, "model"));
    }

    /** The prompt stands where two requests differ, between its quotes. */
    private static Frame frameOf(Function<String, byte[]> compose) {
        byte[] body = compose.apply("a");
        int at = Arrays.mismatch(body, compose.apply("b"));
        byte[] withoutPrompt = ByteBuffer.allocate(body.length - 1)
                .put(body, 0, at)
                .put(body, at + 1, body.length - at - 1)
                .array();
        return new Frame(
                Arrays.copyOf(body, at - 1),
                Arrays.copyOfRange(body, at + 2, body.length),
                RequestShape.of(withoutPrompt));
    }
}
