package dev.sluice.provider.demo;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.Texts;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** The little that the demo provider understands of a prompt: its opening and the words in it. */
final class DemoText {
    /** Chinese and Japanese have no spaces, so two characters stand in for a word. */
    private static final Pattern WORD = Pattern.compile("\\p{IsHan}{2}|[\\p{L}&&\\P{IsHan}]{4,40}");

    private static final Pattern SPACE = Pattern.compile("\\s+");

    private DemoText() {}

    /** The text in a string, a message, a content part or an array of those. */
    static String of(JsonNode prompt) {
        if (prompt.isArray()) {
            var text = new StringJoiner("\n");
            prompt.forEach(item -> text.add(of(item)));
            return text.toString();
        }
        return prompt.isObject() ? of(prompt.path(prompt.has("content") ? "content" : "text")) : prompt.asText("");
    }

    static String lastMessage(JsonNode prompt) {
        return of(prompt.isArray() ? prompt.path(prompt.size() - 1) : prompt);
    }

    static int tokens(String text) {
        return (text.length() + 3) / 4;
    }

    /** The start of a text, on one line. */
    static String opening(String text, int characters) {
        String line = SPACE.matcher(text.strip()).replaceAll(" ");
        return Texts.shortened(line, characters);
    }

    static List<String> commonestWords(String text, int count) {
        return wordCounts(text).entrySet().stream()
                .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
                .limit(count)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** A hashed bag of words of length 1, so that texts with the same words lie close together. */
    static float[] vector(String text, int dimensions) {
        float[] vector = new float[dimensions];
        vector[0] = 1;
        wordCounts(text).forEach((word, count) -> vector[Math.floorMod(word.hashCode(), dimensions)] += count);
        double squares = 0;
        for (float value : vector) {
            squares += value * value;
        }
        for (int i = 0; i < dimensions; i++) {
            vector[i] /= (float) Math.sqrt(squares);
        }
        return vector;
    }

    private static Map<String, Integer> wordCounts(String text) {
        var counts = new LinkedHashMap<String, Integer>();
        WORD.matcher(text.toLowerCase(Locale.ROOT)).results().forEach(w -> counts.merge(w.group(), 1, Integer::sum));
        return counts;
    }
}
