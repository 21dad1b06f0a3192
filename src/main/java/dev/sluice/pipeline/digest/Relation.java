package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.sluice.pipeline.structured.Shape;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A link from a note to the digest with the task id {@code target}. */
record Relation(String target, String type, double confidence, String description) {
    private static final int MAX_RELATIONS = 5;
    private static final double MIN_CONFIDENCE = 0.5;
    private static final List<String> TYPES = List.of(
            "SIMILAR_TO", "CAUSED_BY", "LEADS_TO", "RESOLVED_BY", "CONTRADICTS", "DEPENDS_ON", "EXTENDS", "REFERENCES");

    /** Relations among candidates, whose task ids are given by the labels that the model knows them by. */
    static Shape<List<Relation>> among(Map<String, String> idsByLabel) {
        JsonObjectSchema relation = Shape.allRequired(JsonObjectSchema.builder()
                .addEnumProperty("target", List.copyOf(idsByLabel.keySet()))
                .addEnumProperty("type", TYPES)
                .addNumberProperty("confidence")
                .addStringProperty("description"));
        return Shape.of(
                "relations",
                JsonObjectSchema.builder().addProperty("relations", Shape.arrayOf(relation)),
                json -> strongest(json, idsByLabel));
    }

    /** A relation that is weak, repeated or made up is dropped: the others in the answer are still worth having. */
    private static List<Relation> strongest(JsonNode json, Map<String, String> idsByLabel) {
        if (!json.path("relations").isArray()) {
            throw Shape.violation("relations must be an array");
        }
        List<Relation> named = Shape.optionalList(json, "relations", item -> from(item, idsByLabel));
        named.sort(Comparator.comparingDouble(Relation::confidence).reversed());
        var targets = new HashSet<String>();
        return named.stream()
                .filter(relation -> !relation.target().isEmpty() && TYPES.contains(relation.type()))
                .filter(relation -> relation.confidence() >= MIN_CONFIDENCE && targets.add(relation.target()))
                .limit(MAX_RELATIONS)
                .toList();
    }

    private static Relation from(JsonNode json, Map<String, String> idsByLabel) {
        JsonNode confidence = json.path("confidence");
        if (!confidence.isNumber() || confidence.doubleValue() < 0 || confidence.doubleValue() > 1) {
            throw Shape.violation("confidence must be a number from 0 to 1");
        }
        // A model that is not held to the schema writes an id such as "4711" as a number.
        JsonNode target = json.path("target");
        String label = target.isIntegralNumber() ? target.asText() : Shape.text(target, "target");
        return new Relation(
                idsByLabel.getOrDefault(label, ""),
                Shape.text(json.path("type"), "type").toUpperCase(Locale.ROOT),
                confidence.doubleValue(),
                Shape.optionalText(json, "description"));
    }
}
