package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.pipeline.text.Tokens;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import dev.sluice.support.json.JsonStrings;
import java.io.IOException;

/** Turns a digest's {@code text} or {@code messages} into plain text as they stream by, or only measures them. */
final class Transcript {
    private static final char BYTE_ORDER_MARK = 0xfeff;

    private final byte[] input;
    private final char[] window;
    private final int windowStart;
    private int length;
    private long quarters;
    private char previous = ' ';
    private boolean blank = true;

    /** Keeps as much of the text from {@code windowStart} on as fits the window. With an empty one it counts tokens. */
    Transcript(byte[] input, char[] window, int windowStart) {
        this.input = input;
        this.window = window;
        this.windowStart = windowStart;
    }

    int length() {
        return length;
    }

    int tokens() {
        return (int) (quarters / Tokens.QUARTERS);
    }

    boolean isBlank() {
        return blank;
    }

    void readText(String path, JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.VALUE_STRING)) {
            throw ApiError.badField(path, "must be a string");
        }
        new JsonStrings(input, 0).read(parser, this::writeContent);
    }

    void readMessages(String path, JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.START_ARRAY)) {
            throw ApiError.badField(path, "must be an array of messages");
        }
        for (int i = 0; parser.nextToken() != JsonToken.END_ARRAY; i++) {
            readMessage(path + "[" + i + "]", parser);
        }
    }

    /** Other fields, such as ids and times, come with any exported conversation and are passed over. */
    private void readMessage(String path, JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.START_OBJECT)) {
            throw ApiError.badField(path, "must be an object with a role and a content");
        }
        write(role(path + ".role", parser) + ": ");
        boolean hasContent = false;
        for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
            parser.nextToken();
            switch (field) {
                case "content" -> {
                    hasContent = true;
                    readContent(path + ".content", parser);
                }
                case "tool_calls" -> {
                    JsonNode calls = Json.subtree(parser);
                    if (!calls.isEmpty()) {
                        hasContent = true;
                        blank = false;
                        write("\n" + calls + "\n");
                    }
                }
                default -> parser.skipChildren();
            }
        }
        if (!hasContent) {
            throw ApiError.badField(path + ".content", "is required");
        }
        write("\n\n");
    }

    private void readContent(String path, JsonParser parser) throws IOException {
        if (parser.hasToken(JsonToken.START_ARRAY)) {
            for (int i = 0; parser.nextToken() != JsonToken.END_ARRAY; i++) {
                write(i == 0 ? "" : "\n");
                readPart(path + "[" + i + "]", parser);
            }
        } else if (!parser.hasToken(JsonToken.VALUE_NULL)) {
            readText(path, parser);
        }
    }

    private void readPart(String path, JsonParser parser) throws IOException {
        boolean hasText = false;
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
                parser.nextToken();
                if (field.equals("text")) {
                    hasText = true;
                    readText(path + ".text", parser);
                } else {
                    parser.skipChildren();
                }
            }
        }
        if (!hasText) {
            throw ApiError.badField(path, "must be a text part: a digest reads only text");
        }
    }

    /** The role may follow the content in the JSON, so a second parser looks ahead for it. */
    private String role(String path, JsonParser atMessage) throws IOException {
        int from = JsonFields.startOfObject(atMessage);
        try (JsonParser parser = Json.FACTORY.createParser(input, from, input.length - from)) {
            parser.nextToken();
            for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
                parser.nextToken();
                if (field.equals("role")) {
                    return DigestInput.name(path, parser);
                }
                parser.skipChildren();
            }
        }
        throw ApiError.badField(path, "is required");
    }

    private void writeContent(char[] chars, int offset, int count) {
        int mark = blank && count > 0 && chars[offset] == BYTE_ORDER_MARK ? 1 : 0;
        for (int i = offset + mark; blank && i < offset + count; i++) {
            blank = Character.isWhitespace(chars[i]);
        }
        write(chars, offset + mark, count - mark);
    }

    private void write(String text) {
        write(text.toCharArray(), 0, text.length());
    }

    private void write(char[] chars, int offset, int count) {
        int from = Math.max(length, windowStart);
        int to = Math.min(length + count, windowStart + window.length);
        if (from < to) {
            System.arraycopy(chars, offset + from - length, window, from - windowStart, to - from);
        }
        for (int i = offset; window.length == 0 && i < offset + count; i++) {
            quarters += Tokens.quarters(previous, chars[i]);
            previous = chars[i];
        }
        length += count;
    }
}
