package dev.sluice.pipeline.structured;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the JSON in what a model wrote, which may have fences, prose and reasoning around it. */
public final class AnswerText {
    private static final Pattern LANDMARK = Pattern.compile("\\{\\s*+\"|</?think(?:ing)?>");

    private static final String FENCE = "```";

    /** Each false start may read to the end of the text, so their number bounds the time. */
    private static final int MAX_FALSE_STARTS = 100;

    private AnswerText() {}

    /** Reads the last object that fits: a model that corrects itself does so afterwards. */
    public static <T> T read(String text, Shape<T> shape) {
        return lastThatFits(text, shape.reader());
    }

    /** The same, but an answer that is one JSON value, bare or in a fence, need not be an object. */
    public static <T> T readAnyValue(String text, Function<JsonNode, T> reader) {
        String bare = text.strip();
        if (bare.startsWith(FENCE) && bare.endsWith("\n" + FENCE)) {
            bare = bare.substring(bare.indexOf('\n'), bare.length() - FENCE.length());
        }
        try {
            return bare.isBlank() ? lastThatFits(text, reader) : reader.apply(Json.MAPPER.readTree(bare));
        } catch (IOException notOnlyJson) {
            return lastThatFits(text, reader);
        }
    }

    private static <T> T lastThatFits(String text, Function<JsonNode, T> reader) {
        ProviderFailure complaint = null;
        for (JsonNode object : objectsLastFirst(text)) {
            try {
                return reader.apply(object);
            } catch (ProviderFailure e) {
                complaint = complaint == null ? e : complaint;
            }
        }
        throw complaint != null ? complaint : ProviderFailure.invalidAnswer("The model's answer holds no JSON object.");
    }

    /** Objects are stepped over whole, so a tag or a fence inside one of their strings is only text. */
    private static Deque<JsonNode> objectsLastFirst(String text) {
        var objects = new ArrayDeque<JsonNode>();
        char[] chars = text.toCharArray();
        Matcher landmark = LANDMARK.matcher(text);
        boolean reasoning = false;
        int falseStarts = 0;
        for (int at = 0; falseStarts < MAX_FALSE_STARTS && landmark.find(at); ) {
            int start = landmark.start();
            at = landmark.end();
            if (text.startsWith("</", start)) {
                // Some chat templates put the opening tag in the prompt, so all that came before was a draft.
                objects.clear();
                reasoning = false;
            } else if (chars[start] == '<') {
                reasoning = true;
            } else if (!reasoning) {
                try (JsonParser parser = Json.FACTORY.createParser(chars, start, chars.length - start)) {
                    parser.enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS.mappedFeature());
                    objects.push(Json.subtree(parser));
                    at = start + (int) parser.currentLocation().getCharOffset();
                } catch (IOException e) {
                    falseStarts++;
                }
            }
        }
        return objects;
    }
}
