package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Names;
import dev.sluice.pipeline.text.TextWindow;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** A digest's input, checked. Its text is measured but not kept until {@link #text} asks for it. */
public final class DigestInput {
    private final byte[] json;
    private final Transcript transcript;
    private final DigestSettings defaults;
    private String chatModel;
    private String embeddingModel;
    private @Nullable String collection;
    private @Nullable String source;

    private DigestInput(byte[] json, DigestSettings defaults, Transcript transcript) {
        this.json = json;
        this.transcript = transcript;
        this.defaults = defaults;
        this.chatModel = defaults.chatModel();
        this.embeddingModel = defaults.embeddingModel();
    }

    /** Throws a {@link ApiError} that names the field at fault. */
    public static DigestInput parse(byte[] input, DigestSettings defaults) {
        return new DigestInput(input, defaults, new Transcript(input, new char[0], 0)).read();
    }

    public String chatModel() {
        return chatModel;
    }

    public String embeddingModel() {
        return embeddingModel;
    }

    /** An estimate of the first request's prompt. */
    public int firstRequestTokens() {
        return Prompts.SUMMARY_TOKENS + Math.min(defaults.partTokens(), transcript.tokens());
    }

    int tokens() {
        return transcript.tokens();
    }

    @Nullable
    String collection() {
        return collection;
    }

    /** The text, or the conversation written out. */
    CharSequence text() {
        return new TextWindow(
                transcript.length(),
                (window, start) -> new DigestInput(json, defaults, new Transcript(json, window, start)).read());
    }

    private DigestInput read() {
        try (JsonParser parser = Json.FACTORY.createParser(json)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw ApiError.badField("input", "must be an object");
            }
            for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
                readField(field, parser);
            }
        } catch (JsonProcessingException e) {
            throw Json.refusal(e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (source == null) {
            throw ApiError.badField("input.text", "or input.messages is required");
        }
        if (transcript.isBlank()) {
            throw ApiError.badField(source, "has no text to digest");
        }
        return this;
    }

    private void readField(String field, JsonParser parser) throws IOException {
        String path = "input." + field;
        boolean given = parser.nextToken() != JsonToken.VALUE_NULL;
        switch (field) {
            case "collection" -> collection = given ? name(path, parser) : null;
            case "chatModel" -> chatModel = given ? name(path, parser) : chatModel;
            case "embeddingModel" -> embeddingModel = given ? name(path, parser) : embeddingModel;
            case "text" -> {
                if (given) {
                    takeSource(path);
                    transcript.readText(path, parser);
                }
            }
            case "messages" -> {
                if (given) {
                    takeSource(path);
                    transcript.readMessages(path, parser);
                }
            }
            default ->
                throw ApiError.badField(
                        path, "is unknown: a digest takes text or messages, collection, chatModel and embeddingModel");
        }
    }

    private void takeSource(String path) {
        if (source != null) {
            throw ApiError.badField(path, "cannot be given together with " + source);
        }
        source = path;
    }

    static String name(String path, JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.VALUE_STRING)) {
            throw ApiError.badField(path, "must be a string");
        }
        return Names.check(path, parser.getText());
    }
}
