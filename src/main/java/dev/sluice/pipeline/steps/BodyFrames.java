package dev.sluice.pipeline.steps;

import dev.langchain4j.model.chat.request.ResponseFormat;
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

    private record Frame(byte[] before, byte[] after) {}

    private final Map<Setting, Frame> frames = new ConcurrentHashMap<>();

    /** The same bytes as {@code compose} gives for this prompt. */
    byte[] body(String system, @Nullable ResponseFormat format, String prompt, Function<String, byte[]> compose) {
        Frame frame = frames.computeIfAbsent(new Setting(system, format), absent -> frameOf(compose));
        byte[] quoted = Json.write(json -> json.writeString(prompt));
        return ByteBuffer.allocate(frame.before.length + quoted.length + frame.after.length)
                .put(frame.before)
                .put(quoted)
                .put(frame.after)
                .array();
    }

    /** The prompt stands where two requests differ, between its quotes. */
    private static Frame frameOf(Function<String, byte[]> compose) {
        byte[] body = compose.apply("a");
        int at = Arrays.mismatch(body, compose.apply("b"));
        return new Frame(Arrays.copyOf(body, at - 1), Arrays.copyOfRange(body, at + 2, body.length));
    }
}
