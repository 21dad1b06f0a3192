package dev.sluice.pipeline.digest;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Bodies.text;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Reply;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A chat model whose answers can be traced. Its summary lists the marks ({@code §1}, {@code §2}) in its material, or
 * repeats material that has none, and it relates a note to every candidate.
 */
final class Scribe {
    private static final Pattern MARK = Pattern.compile("§\\d+");

    private Scribe() {}

    /** Paragraphs of about 1,000 tokens, each starting with its mark. */
    static String markedText(int paragraphs) {
        return IntStream.range(0, paragraphs)
                .mapToObj(i -> "§" + i + " " + "some more words. ".repeat(200))
                .collect(joining("\n\n"));
    }

    static String marksIn(String text) {
        return MARK.matcher(text).results().map(MatchResult::group).collect(joining(" "));
    }

    static ObjectNode note(String summary) {
        JsonNode snippet = object("language", "sh", "code", "ls", "description", "Lists files.");
        return object("title", "Title", "summary", summary, "keyConclusions", List.of("It works."))
                .setAll(object("codeSnippets", List.of(snippet), "tags", List.of("tag")));
    }

    static ObjectNode relation(String target, String type, double confidence) {
        return object("target", target, "type", type, "confidence", confidence, "description", "Why.");
    }

    static boolean isGiven(String instructions, Call call) {
        return call.json().at("/messages/0/content").asText().equals(instructions);
    }

    static List<String> candidates(Call call) {
        return call.prompt()
                .lines()
                .skip(1)
                .map(line -> parse(line).path("id").asText())
                .toList();
    }

    static Reply reply(Call call) {
        String marks = marksIn(call.prompt());
        JsonNode answer = isGiven(Prompts.RELATE, call)
                ? object(
                        "relations",
                        candidates(call).stream()
                                .map(id -> relation(id, "EXTENDS", 0.9))
                                .toList())
                : note(marks.isEmpty() ? call.prompt() : marks);
        return Reply.saying(text(answer)).withAmpleQuota();
    }
}
