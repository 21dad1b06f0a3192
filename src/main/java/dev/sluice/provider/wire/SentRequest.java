package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What judging an answer needs to know of its request, which is one JSON object. It is read only when asked. */
final class SentRequest {
    /** For a chunk of a stream, or a request with no body. */
    static final SentRequest UNKNOWN = new SentRequest(new byte[0]);

    /** How much text on each side of a phrase must be in the request too, for the phrase to be a quotation. */
    private static final int SURROUNDINGS = 12;

    /** Each phrase costs a pass over the request. */
    private static final int MOST_PHRASES = 8;

    private static final Pattern ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|[nrt])");

    private final byte[] body;

    SentRequest(byte[] body) {
        this.body = body;
    }

    TokenDemand demand(Endpoint endpoint) {
        return WireFormat.OPENAI.estimate(endpoint, body).demand();
    }

    /** Whether it has the field that a path such as {@code messages[2].role} starts in. */
    boolean hasField(String path) {
        return !path.isEmpty() && firstTokenOf(path.split("[.\\[]", 2)[0]) != null;
    }

    boolean asksForFlex() {
        try (JsonParser json = Json.FACTORY.createParser(body)) {
            return seek(json, "service_tier") && json.getText().equals(Tier.FLEX.wireName());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean isTrue(String field) {
        return firstTokenOf(field) == JsonToken.VALUE_TRUE;
    }

    private @Nullable JsonToken firstTokenOf(String field) {
        try (JsonParser json = Json.FACTORY.createParser(body)) {
            return seek(json, field) ? json.currentToken() : null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The fewest vectors that answer it. An array of numbers is one input, and objects may be the parts of one. */
    int embeddingInputs() {
        try (JsonParser json = Json.FACTORY.createParser(body)) {
            int inputs = 0;
            if (seek(json, "input") && json.isExpectedStartArrayToken()) {
                while (json.nextToken() == JsonToken.VALUE_STRING || json.isExpectedStartArrayToken()) {
                    inputs++;
                    json.skipChildren();
                }
            }
            return Math.max(1, inputs);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean seek(JsonParser json, String name) throws IOException {
        json.nextToken();
        for (String field; (field = json.nextFieldName()) != null; json.skipChildren()) {
            json.nextToken();
            if (field.equals(name)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the error has these words in a place where it is not quoting the request. */
    boolean isNotTheSourceOf(Pattern words, String error) {
        String text = ESCAPE.matcher(error).replaceAll("\n");
        return words.matcher(text)
                .results()
                .limit(MOST_PHRASES)
                .anyMatch(found -> !hasText(withSurroundings(text, found.start(), found.end())));
    }

    /** Stops at punctuation, where a quotation may begin or end, and at whatever JSON could spell in two ways. */
    private static String withSurroundings(String text, int start, int end) {
        int from = start;
        while (from > Math.max(0, start - SURROUNDINGS) && isPlain(text.charAt(from - 1))) {
            from--;
        }
        int to = end;
        while (to < Math.min(text.length(), end + SURROUNDINGS) && isPlain(text.charAt(to))) {
            to++;
        }
        return text.substring(from, to).strip();
    }

    private static boolean isPlain(char c) {
        return c == ' ' || c == '_' || (c < 0x80 && Character.isLetterOrDigit(c));
    }

    /** One word before a closing quote is a name in the request, such as {@code response_format}, and not its text. */
    private boolean hasText(String phrase) {
        byte[] wanted = phrase.getBytes(US_ASCII);
        boolean oneWord = !phrase.contains(" ");
        for (int at = 0; at + wanted.length < body.length; at++) {
            int same = 0;
            while (same < wanted.length && lowerCase(body[at + same]) == lowerCase(wanted[same])) {
                same++;
            }
            if (same == wanted.length && !(oneWord && body[at + same] == '"')) {
                return true;
            }
        }
        return false;
    }

    private static int lowerCase(byte c) {
        return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
    }
}
