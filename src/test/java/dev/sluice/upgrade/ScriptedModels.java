package dev.sluice.upgrade;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Bodies.text;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The digests' models. They go by the marks in a text, such as {@code §7}, and not by the wording of a prompt. */
final class ScriptedModels {
    static final String WRITER = "m-writer";
    static final String EMBEDDER = "m-embedder";

    private static final Pattern MARK = Pattern.compile("§\\d+");
    private static final int DIMENSIONS = 12;

    private ScriptedModels() {}

    static void script(MockProvider provider) {
        provider.on(
                WRITER,
                call -> Reply.saying(text(relates(call) ? relations(call) : note(call)))
                        .withAmpleQuota());
        provider.on(EMBEDDER, call -> Reply.of(200, embedding(call)).withAmpleQuota());
    }

    /** What a call asks for, in words that stay the same from release to release. */
    static String describe(Call call) {
        return switch (call.model()) {
            case WRITER -> relates(call) ? "relate to " + candidates(call) : "summarise " + marks(call.prompt());
            case EMBEDDER -> "embed " + marks(call.json().path("input").toString());
            default -> call.model() + ": " + call.prompt();
        };
    }

    private static boolean relates(Call call) {
        return call.prompt().startsWith("{\"newNote\"");
    }

    private static List<String> candidates(Call call) {
        return call.prompt()
                .lines()
                .skip(1)
                .map(line -> parse(line).path("id").asText())
                .toList();
    }

    private static String marks(String text) {
        return MARK.matcher(text).results().map(MatchResult::group).distinct().collect(joining(" "));
    }

    private static JsonNode note(Call call) {
        return object("title", "Note", "summary", marks(call.prompt()));
    }

    private static JsonNode relations(Call call) {
        String nearest = candidates(call).get(0);
        return object(
                "relations",
                List.of(object("target", nearest, "type", "EXTENDS", "confidence", 0.9, "description", "Near.")));
    }

    private static JsonNode embedding(Call call) {
        int[] vector = new Random(describe(call).hashCode() * 1_000_003L)
                .ints(DIMENSIONS, -99, 100)
                .toArray();
        return object(
                "data", List.of(object("index", 0, "embedding", vector)),
                "usage", object("prompt_tokens", 5, "total_tokens", 5));
    }
}
