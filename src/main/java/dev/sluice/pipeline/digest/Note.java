package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonStringSchema;
import dev.sluice.pipeline.structured.Shape;
import dev.sluice.support.json.Json;
import java.util.List;
import java.util.StringJoiner;

/** What a chat model wrote about a text, or about a part of one. */
record Note(String title, String summary, List<String> keyConclusions, List<Snippet> codeSnippets, List<String> tags) {
    record Snippet(String language, String code, String description) {}

    static final Shape<Note> SHAPE = Shape.of(
            "note",
            JsonObjectSchema.builder()
                    .addStringProperty("title")
                    .addStringProperty("summary")
                    .addProperty("keyConclusions", Shape.arrayOf(new JsonStringSchema()))
                    .addProperty(
                            "codeSnippets",
                            Shape.arrayOf(Shape.allRequired(JsonObjectSchema.builder()
                                    .addStringProperty("language")
                                    .addStringProperty("code")
                                    .addStringProperty("description"))))
                    .addProperty("tags", Shape.arrayOf(new JsonStringSchema())),
            Note::from);

    private static Note from(JsonNode json) {
        return new Note(
                filled(json, "title"),
                filled(json, "summary"),
                strings(json, "keyConclusions"),
                Shape.optionalList(json, "codeSnippets", Note::snippet),
                strings(json, "tags"));
    }

    private static String filled(JsonNode json, String field) {
        String text = Shape.text(json.path(field), field);
        if (text.isBlank()) {
            throw Shape.violation(field + " must not be empty");
        }
        return text;
    }

    private static List<String> strings(JsonNode json, String field) {
        return Shape.optionalList(json, field, item -> Shape.text(item, "each of " + field)).stream()
                .filter(text -> !text.isBlank())
                .distinct()
                .toList();
    }

    private static Snippet snippet(JsonNode json) {
        return new Snippet(
                Shape.optionalText(json, "language"),
                Shape.text(json.path("code"), "the code of a snippet"),
                Shape.optionalText(json, "description"));
    }

    ObjectNode toJson() {
        ObjectNode json = Json.MAPPER.createObjectNode().put("title", title).put("summary", summary);
        keyConclusions.forEach(json.putArray("keyConclusions")::add);
        ArrayNode snippets = json.putArray("codeSnippets");
        for (Snippet snippet : codeSnippets) {
            snippets.addObject()
                    .put("language", snippet.language())
                    .put("code", snippet.code())
                    .put("description", snippet.description());
        }
        tags.forEach(json.putArray("tags")::add);
        return json;
    }

    /** The note without its code, most telling first: what a model reads to relate it to another. */
    String gist() {
        var text = new StringJoiner("\n\n").add(title).add(summary);
        if (!keyConclusions.isEmpty()) {
            text.add("- " + String.join("\n- ", keyConclusions));
        }
        if (!tags.isEmpty()) {
            text.add(String.join(", ", tags));
        }
        return text.toString();
    }

    /** The whole note as text to embed. It has no headings, which would be in one language and common to all notes. */
    String fullText() {
        var text = new StringJoiner("\n\n").add(gist());
        codeSnippets.forEach(snippet -> text.add(snippet.description() + "\n" + snippet.code()));
        return text.toString();
    }
}
