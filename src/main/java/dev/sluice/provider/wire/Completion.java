package dev.sluice.provider.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.model.output.FinishReason;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a model wrote, over all its choices or output items: whether any of it is content, and why it ended. */
final class Completion {
    /** Reasoning that a server left in the text. At the cap its closing tag may be missing. */
    private static final Pattern OPENING_THOUGHT =
            Pattern.compile("\\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\\z)", Pattern.DOTALL);

    private static final List<FinishReason> GRAVEST_FIRST =
            List.of(FinishReason.CONTENT_FILTER, FinishReason.LENGTH, FinishReason.TOOL_EXECUTION, FinishReason.OTHER);

    private final JsonParser parser;
    private final byte[] body;
    private final Set<FinishReason> endings = EnumSet.noneOf(FinishReason.class);
    private boolean wantsText;
    private String text = "";
    private boolean hasContent;
    private @Nullable String refusal;
    private @Nullable String brokenOffAs;

    Completion(JsonParser parser, byte[] body, boolean keepsText) {
        this.parser = parser;
        this.body = body;
        this.wantsText = keepsText;
    }

    /** The first message's, if it was to be kept. */
    String text() {
        return text;
    }

    /** Text, a tool call, a sound or an image. Reasoning is not content. */
    boolean hasContent() {
        return hasContent;
    }

    /** The model's own words, if it declined. */
    @Nullable
    String refusal() {
        return refusal;
    }

    /** The provider's word, if it gave up half-way. */
    @Nullable
    String brokenOffAs() {
        return brokenOffAs;
    }

    /** Of several choices' reasons, the one that a reader most needs to know. */
    FinishReason finishReason() {
        for (FinishReason reason : GRAVEST_FIRST) {
            if (endings.contains(reason)) {
                return reason;
            }
        }
        return FinishReason.STOP;
    }

    /** Gemini follows its word with a colon and a cause. */
    void endedAs(String reason) {
        switch (reason.split(":", 2)[0].toLowerCase(Locale.ROOT)) {
            case "", "stop", "eos", "eos_token", "end_turn", "stop_sequence" -> {}
            // A paused turn, like a call of a tool, has to be sent back to go on.
            case "tool_calls", "function_call", "tool_use", "pause_turn" -> endings.add(FinishReason.TOOL_EXECUTION);
            case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded" ->
                endings.add(FinishReason.LENGTH);
            case "content_filter",
                    "content_filtered",
                    "refusal",
                    "safety",
                    "sensitive",
                    "recitation",
                    "prohibited_content",
                    "blocklist",
                    "spii",
                    "guardrail_intervened" -> endings.add(FinishReason.CONTENT_FILTER);
            case "error", "abort", "aborted", "network_error", "insufficient_system_resource" -> brokenOffAs = reason;
            default -> endings.add(FinishReason.OTHER);
        }
    }

    /** Reads the chat message that the parser has just entered. */
    void readMessage() throws IOException {
        for (String field; (field = parser.nextFieldName()) != null; parser.skipChildren()) {
            JsonToken value = parser.nextToken();
            switch (field) {
                case "content" -> hasContent |= wantsText ? keepText() : readContent();
                case "refusal" -> readRefusal();
                case "audio", "images" -> hasContent |= value.isStructStart() && !isEmpty(parser, body);
                case "tool_calls", "function_call" -> {
                    if (value.isStructStart() && !isEmpty(parser, body)) {
                        hasContent = true;
                        endings.add(FinishReason.TOOL_EXECUTION);
                    }
                }
                default -> {}
            }
        }
        wantsText = false;
    }

    private boolean keepText() throws IOException {
        text = parser.hasToken(JsonToken.VALUE_STRING) ? parser.getText() : textOfParts(Json.subtree(parser));
        return !text.isBlank();
    }

    private String textOfParts(JsonNode parts) {
        if (parts.valueStream()
                .anyMatch(part -> !part.path("refusal").asText("").isBlank())) {
            endings.add(FinishReason.CONTENT_FILTER);
        }
        return parts.valueStream()
                .filter(part -> part.path("type").asText("text").endsWith("text"))
                .map(part -> part.path("text").asText(""))
                .collect(Collectors.joining());
    }

    /** Reads the {@code output} of a response, or the {@code content} of one of Anthropic's messages. */
    void readOutput() throws IOException {
        hasContent |= readContent();
    }

    /** Reads a text or an array of parts, and says whether it holds content. */
    private boolean readContent() throws IOException {
        if (!parser.isExpectedStartArrayToken()) {
            return parser.hasToken(JsonToken.VALUE_STRING) ? saysSomething() : parser.isExpectedStartObjectToken();
        }
        boolean found = false;
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            found |= parser.isExpectedStartObjectToken() ? readPart() : readContent();
        }
        return found;
    }

    private boolean readPart() throws IOException {
        String type = "text";
        boolean hasText = false;
        for (String field; (field = parser.nextFieldName()) != null; parser.skipChildren()) {
            parser.nextToken();
            switch (field) {
                case "type" -> type = parser.getValueAsString(type);
                case "text", "content" -> hasText |= readContent();
                case "refusal" -> readRefusal();
                // Only a call that the caller has to answer has one.
                case "call_id" -> endings.add(FinishReason.TOOL_EXECUTION);
                default -> {}
            }
        }
        return switch (type) {
            case "reasoning", "thinking", "redacted_thinking", "refusal" -> false;
            case "message", "text", "output_text" -> hasText;
            default -> true;
        };
    }

    private void readRefusal() throws IOException {
        if (parser.hasToken(JsonToken.VALUE_STRING) && !parser.getText().isBlank()) {
            refusal = parser.getText();
            endings.add(FinishReason.CONTENT_FILTER);
        }
    }

    /** The first byte settles it for most texts, which spares decoding them. */
    private boolean saysSomething() throws IOException {
        byte first = firstByteInside(parser, body);
        if (first != '"' && first != '\\' && first != '<') {
            return true;
        }
        String said = parser.getText();
        var thought = OPENING_THOUGHT.matcher(said);
        return !(thought.lookingAt() ? said.substring(thought.end()) : said).isBlank();
    }

    private static boolean isEmpty(JsonParser parser, byte[] body) {
        byte first = firstByteInside(parser, body);
        return first == ']' || first == '}';
    }

    /** Looks past the white space in the string, array or object that the parser is at, without moving it. */
    static byte firstByteInside(JsonParser parser, byte[] body) {
        for (int at = (int) parser.currentTokenLocation().getByteOffset() + 1; at < body.length; at++) {
            if (!Character.isWhitespace(body[at])) {
                return body[at];
            }
        }
        return 0;
    }
}
