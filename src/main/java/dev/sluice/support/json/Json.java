package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The one JSON configuration. It reads streams and trees, and also writes {@link Views}. */
public final class Json {
    public static final int MAX_DEPTH = 200;

    public static final JsonFactory FACTORY = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    public static final ObjectMapper MAPPER = new ObjectMapper(FACTORY)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .registerModule(Views.module());

    /** A writer for a given type finds its serializer once, not for each value. */
    private static final Map<Class<?>, ObjectWriter> WRITERS = new ConcurrentHashMap<>();

    /** Writes one value. */
    @FunctionalInterface
    public interface Content {
        void writeTo(JsonGenerator json) throws IOException;
    }

    private Json() {}

    public static byte[] write(Content content) {
        var bytes = new ByteArrayBuilder(JsonRecyclerPools.threadLocalPool().acquirePooled());
        write(content, bytes);
        return bytes.getClearAndRelease();
    }

    /** The same bytes as {@link #write}, in several arrays if that saves copying a large {@link RawJson}. */
    public static List<byte[]> pieces(Content content) {
        var pieces = new JsonPieces();
        write(content, pieces);
        return pieces.finish();
    }

    private static void write(Content content, OutputStream target) {
        try (JsonGenerator json = FACTORY.createGenerator(target)) {
            content.writeTo(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static byte[] bytes(JsonNode tree) {
        return write(json -> json.writeTree(tree));
    }

    public static byte[] bytes(Record view) {
        return write(of(view));
    }

    public static Content of(Record view) {
        return json ->
                WRITERS.computeIfAbsent(view.getClass(), MAPPER::writerFor).writeValue(json, view);
    }

    /** JSON Lines. */
    public static Content lines(List<? extends Record> views) {
        return json -> {
            json.setRootValueSeparator(null);
            for (Record view : views) {
                of(view).writeTo(json);
                json.writeRaw('\n');
            }
        };
    }

    /** Parses JSON that is known to be well formed. */
    public static JsonNode tree(byte[] json) {
        try {
            return MAPPER.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads the value that a parser is at, and leaves what follows it. */
    public static JsonNode subtree(JsonParser parser) throws IOException {
        return MAPPER.reader()
                .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .readTree(parser);
    }

    /** Tells the caller why their JSON was not read. */
    public static ApiError refusal(JsonProcessingException cause) {
        // Jackson's messages go on to name its own settings and to quote locations that mean nothing to a caller.
        String reason = cause.getOriginalMessage()
                .replaceAll(
                        ", from `[^`]*`| \\((start marker|for \\w+ starting) at.*|: enable `.*| \\(not recognized as one.*",
                        "");
        return new ApiError(
                400,
                (cause instanceof StreamConstraintsException ? "JSON past a limit: " : "Not valid JSON: ") + reason);
    }

    /** Copies well-formed JSON onto one line. A raw line break can only be white space between tokens. */
    public static byte[] oneLine(byte[] json, int from, int to) {
        return joinLines(Arrays.copyOfRange(json, from, to));
    }

    /** The same in place. */
    static byte[] joinLines(byte[] line) {
        for (int i = 0; i < line.length; i++) {
            if (line[i] == '\n' || line[i] == '\r') {
                line[i] = ' ';
            }
        }
        return line;
    }
}
