package dev.sluice.provider.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Usage;
import dev.sluice.support.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One streaming pass over an answer or a chunk of one, which finds its usage, any error and its shape. */
public final class AnswerScan {
    private final JsonParser parser;
    private final byte[] body;
    private final Completion completion;
    private @Nullable UsageFields usage;
    private String serviceTier = "";
    private @Nullable JsonNode error;

    /** An error with nothing but a word to show for it. */
    private @Nullable String failedAs;

    private @Nullable String systemFingerprint;
    private boolean unfinished;
    private boolean hasMessage;
    private boolean hasOutput;
    private boolean hasBlocks;
    private boolean hasData;
    private int items;
    private int vectors;

    private AnswerScan(JsonParser parser, byte[] body, boolean keepsText) {
        this.parser = parser;
        this.body = body;
        this.completion = new Completion(parser, body, keepsText);
    }

    public static boolean isOneObject(byte[] body) {
        return of(body) != null;
    }

    /** Null unless the bytes are exactly one JSON object in UTF-8, which is how they are stored and passed on. */
    static @Nullable AnswerScan of(byte[] body) {
        return of(body, false);
    }

    /** The same, but its completion keeps the first message's text. */
    static @Nullable AnswerScan withText(byte[] body) {
        return of(body, true);
    }

    private static @Nullable AnswerScan of(byte[] body, boolean keepsText) {
        if (body.length < 2 || body[0] <= 0 || body[1] == 0) {
            return null;
        }
        try (JsonParser parser = Json.FACTORY.createParser(body)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                return null;
            }
            var scan = new AnswerScan(parser, body, keepsText);
            scan.readAnswer();
            return parser.nextToken() == null ? scan : null;
        } catch (IOException malformed) {
            return null;
        }
    }

    @Nullable
    Usage usage() {
        return usage == null ? null : usage.usage(serviceTier);
    }

    int mostPromptTokens() {
        return usage == null ? 0 : (int) Math.min(Integer.MAX_VALUE, usage.mostPromptTokens());
    }

    @Nullable
    String systemFingerprint() {
        return systemFingerprint;
    }

    /** The error that the answer holds, if any. */
    @Nullable
    ErrorBody error() {
        String word = failedAs == null ? completion.brokenOffAs() : failedAs;
        if (error != null) {
            return ErrorBody.of(error);
        } else if (word == null) {
            return null;
        }
        ErrorBody whole = ErrorBody.parse(body);
        return whole.hasOwnMessage() ? whole : ErrorBody.saying("the answer ended as \"" + word + "\"");
    }

    Completion completion() {
        return completion;
    }

    /** Whether it has a chat message, a response's output or Anthropic's blocks of content, even if empty. */
    boolean hasCompletion(Endpoint endpoint) {
        return switch (endpoint) {
            case CHAT -> hasMessage;
            case MESSAGES -> hasBlocks;
            default -> hasOutput;
        };
    }

    /** Whether it is a response that the provider is still working on. */
    boolean unfinished() {
        return unfinished;
    }

    boolean hasData() {
        return hasData;
    }

    /** The number of embeddings, or 0 if any of them is missing or empty. */
    int vectors() {
        return vectors == items ? vectors : 0;
    }

    private void readAnswer() throws IOException {
        for (String field; (field = parser.nextFieldName()) != null; parser.skipChildren()) {
            JsonToken value = parser.nextToken();
            switch (field) {
                case "usage" -> readUsage();
                case "service_tier" -> serviceTier = parser.getValueAsString("");
                case "system_fingerprint" -> systemFingerprint = parser.getValueAsString();
                case "error" -> readError();
                case "choices", "data" -> {
                    hasData |= value == JsonToken.START_ARRAY && field.equals("data");
                    readItems();
                }
                case "output" -> {
                    hasOutput = value == JsonToken.START_ARRAY;
                    completion.readOutput();
                }
                case "content" -> {
                    hasBlocks = value == JsonToken.START_ARRAY;
                    completion.readOutput();
                }
                case "stop_reason" -> completion.endedAs(parser.getValueAsString(""));
                case "incomplete_details" ->
                    completion.endedAs(Json.subtree(parser).path("reason").asText(""));
                case "object", "type" -> failIf("error");
                case "status" -> readStatus();
                // Streams wrap the usage and the error in these.
                case "response", "x_groq" -> {
                    if (value == JsonToken.START_OBJECT) {
                        readAnswer();
                    }
                }
                default -> {}
            }
        }
    }

    private void readItems() throws IOException {
        if (!parser.isExpectedStartArrayToken()) {
            return;
        }
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            items++;
            if (parser.isExpectedStartObjectToken()) {
                readItem();
            }
            parser.skipChildren();
        }
    }

    private void readItem() throws IOException {
        for (String field; (field = parser.nextFieldName()) != null; parser.skipChildren()) {
            JsonToken value = parser.nextToken();
            switch (field) {
                case "message" -> {
                    if (value == JsonToken.START_OBJECT) {
                        hasMessage = true;
                        completion.readMessage();
                    }
                }
                case "embedding" -> vectors += isVector(value) ? 1 : 0;
                case "error" -> readError();
                case "finish_reason" -> completion.endedAs(parser.getValueAsString(""));
                default -> {}
            }
        }
    }

    /** Numbers or base64. A server that computed NaN writes nulls. */
    private boolean isVector(JsonToken value) {
        byte first = Completion.firstByteInside(parser, body);
        return value == JsonToken.START_ARRAY
                ? first != ']' && first != 'n'
                : value == JsonToken.VALUE_STRING && first != '"';
    }

    private void readStatus() throws IOException {
        switch (parser.getValueAsString("")) {
            case "failed", "cancelled" -> failedAs = parser.getText();
            case "queued", "in_progress" -> unfinished = true;
            // A filter, if that is the reason given, takes precedence.
            case "incomplete" -> completion.endedAs("length");
            default -> {}
        }
    }

    private void failIf(String word) throws IOException {
        if (parser.hasToken(JsonToken.VALUE_STRING) && parser.getText().equals(word)) {
            failedAs = word;
        }
    }

    /** Some providers always send the field, and leave it null or empty. */
    private void readError() throws IOException {
        if (parser.hasToken(JsonToken.VALUE_NULL)) {
            return;
        }
        JsonNode found = Json.subtree(parser);
        if (!found.isEmpty() || (found.isTextual() && !found.asText().isBlank())) {
            error = found;
        }
    }

    private void readUsage() throws IOException {
        UsageFields found = UsageFields.read(parser);
        usage = found == null ? usage : found;
    }
}
