package dev.sluice.provider.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A provider's error, whichever way it was wrapped. */
final class ErrorBody {
    private static final int LONGEST_MESSAGE = 2_000;
    private static final int LONGEST_TEXT = 8 * LONGEST_MESSAGE;
    private static final List<String> LABEL_PATHS =
            List.of("/code", "/type", "/status", "/details/error_code", "/metadata/error_type", "/metadata/reason");
    private static final Pattern ORGANISATION =
            Pattern.compile("\\borg[-_][A-Za-z0-9]{6,}|(?<=organization[ (`']{1,3})[0-9a-f]{8}-[0-9a-f-]{27}");

    private static final Pattern OPENING_FIELD = Pattern.compile("([a-z_]+)[\\w.]*: ");

    private final JsonNode error;
    private final String message;
    private final String text;
    private final List<String> labels = new ArrayList<>();

    private ErrorBody(JsonNode error, String text) {
        this.error = error;
        this.text = text.substring(0, Math.min(text.length(), LONGEST_TEXT));
        JsonNode own = ownMessage(error);
        message = tidy(own.isMissingNode() ? text : own.isTextual() ? own.asText() : own.toString());
        for (String path : LABEL_PATHS) {
            labels.add(error.at(path).asText().toLowerCase(Locale.ROOT));
        }
        details().forEach(detail -> labels.add(detail.path("reason").asText().toLowerCase(Locale.ROOT)));
    }

    /** Reads a whole body: {@code {"error": ...}}, that in an array, the error's bare fields, or any text. */
    static ErrorBody parse(byte[] body) {
        JsonNode tree;
        try {
            tree = Json.MAPPER.readTree(body);
        } catch (IOException notJson) {
            tree = MissingNode.getInstance();
        }
        JsonNode outer = tree.isArray() ? tree.path(0) : tree;
        JsonNode inner = outer.path("error");
        boolean wrapped = inner.isObject() || (inner.isTextual() && !outer.hasNonNull("message"));
        int length = Math.min(body.length, LONGEST_TEXT);
        return new ErrorBody(wrapped ? inner : outer, new String(body, 0, length, StandardCharsets.UTF_8));
    }

    static ErrorBody of(JsonNode error) {
        return new ErrorBody(error, error.toString());
    }

    static ErrorBody saying(String message) {
        return new ErrorBody(MissingNode.getInstance(), message);
    }

    private static JsonNode ownMessage(JsonNode error) {
        if (error.isTextual()) {
            return error;
        }
        return error.hasNonNull("message") ? error.path("message") : error.path("detail");
    }

    private static String tidy(String message) {
        String text = message.strip();
        // An id that the cut runs through must still be recognised.
        String head = text.substring(0, Math.min(text.length(), LONGEST_MESSAGE + 100));
        String redacted = ORGANISATION.matcher(head).replaceAll("[organisation]");
        if (redacted.length() <= LONGEST_MESSAGE && head.length() == text.length()) {
            return redacted;
        }
        int end = Math.min(LONGEST_MESSAGE, redacted.length());
        return redacted.substring(0, Character.isHighSurrogate(redacted.charAt(end - 1)) ? end - 1 : end) + "…";
    }

    boolean hasOwnMessage() {
        return !ownMessage(error).isMissingNode();
    }

    /** The provider's own words, shortened, and without organisation ids. */
    String message() {
        return message;
    }

    /** Whether its code, type or a like field is one of these, which are in lower case. */
    boolean labelled(Set<String> names) {
        return labels.stream().anyMatch(names::contains);
    }

    /** The error as it came, with all its fields. */
    String text() {
        return text;
    }

    /** OpenRouter lists why it flagged a prompt. */
    boolean givesModerationReasons() {
        return !error.at("/metadata/reasons").isEmpty();
    }

    /** The HTTP status that its code stands for, or 0. */
    int status() {
        int code = error.path("code").asInt(error.path("status").asInt());
        return code >= 400 && code <= 599 ? code : 0;
    }

    /** The request field that it blames, or the empty string. Anthropic opens its message with the field. */
    String param() {
        Matcher opening = OPENING_FIELD.matcher(message);
        return error.path("param").asText(opening.lookingAt() ? opening.group(1) : "");
    }

    /** Google's list of typed details. */
    JsonNode details() {
        return error.path("details");
    }

    /** OpenRouter's copy of its headers. */
    JsonNode headers() {
        return error.at("/metadata/headers");
    }
}
