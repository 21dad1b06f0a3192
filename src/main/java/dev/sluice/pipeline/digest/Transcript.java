package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.task.Json;
import dev.sluice.task.JsonStrings;
import dev.sluice.task.Refusal;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Turns a digest's {@code text} or {@code messages} into plain text as they stream by, or only measures them. */
final class Transcript {
    private static final char BYTE_ORDER_MARK = 0xfeff;

    private final JsonStrings strings;
    private final @Nullable StringBuilder kept;
    private int length;
    private long quarters;
    private char previous = ' ';
    private boolean blank = true;

    private Transcript(byte[] input, @Nullable StringBuilder kept) {
        this.strings = new JsonStrings(input, 0);
        this.kept = kept;
    }

    static Transcript measuring(byte[] input) {
        return new Transcript(input, null);
    }

    static Transcript into(StringBuilder text, byte[] input) {
        return new Transcript(input, text);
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
            throw Refusal.badField(path, "must be a string");
        }
        strings.read(parser, this::write);
    }

    void readMessages(String path, JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.START_ARRAY)) {
            throw Refusal.badField(path, "must be an array of messages");
        }
        for (int i = 0; parser.nextToken() != JsonToken.END_ARRAY; i++) {
            readMessage(path + "[" + i + "]", parser);
        }
    }

    /** Other fields, such as ids and times, come with any exported conversation and are passed over. */
    private void readMessage(String path, JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.START_OBJECT)) {
            throw Refusal.badField(path, "must be an object with a role and a content");
        }
        int start = length;
        String role = null;
        boolean hasContent = false;
        for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
            parser.nextToken();
            switch (field) {
                case "role" -> role = DigestInput.name(path + ".role", parser);
                case "content" -> {
                    hasContent = true;
                    readContent(path + ".content", parser);
                }
                case "tool_calls" -> {
                    JsonNode calls = Json.subtree(parser);
                    if (!calls.isEmpty()) {
                        hasContent = true;
                        write("\n" + calls + "\n");
                    }
                }
                default -> parser.skipChildren();
            }
        }
        if (role == null || !hasContent) {
            throw Refusal.badField(path + (role == null ? ".role" : ".content"), "is required");
        }
        write("\n\n");
        label(start, role + ": ");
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
            throw Refusal.badField(path, "must be a text part: a digest reads only text");
        }
    }

    /** The role may follow the content in the JSON, so it is put in afterwards. */
    private void label(int at, String label) {
        length += label.length();
        quarters += (long) Tokens.in(label) * Tokens.QUARTERS;
        if (kept != null) {
            kept.insert(at, label);
        }
    }

    private void write(String text) {
        write(text.toCharArray(), 0, text.length());
    }

    private void write(char[] chars, int offset, int count) {
        int from = length == 0 && count > 0 && chars[offset] == BYTE_ORDER_MARK ? offset + 1 : offset;
        int to = offset + count;
        for (int i = from; i < to; i++) {
            quarters += Tokens.quarters(previous, chars[i]);
            previous = chars[i];
            blank = blank && Character.isWhitespace(previous);
        }
        length += to - from;
        if (kept != null) {
            kept.append(chars, from, to - from);
        }
    }
}
