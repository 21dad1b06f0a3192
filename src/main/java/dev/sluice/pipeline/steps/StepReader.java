package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Names;
import dev.sluice.pipeline.steps.template.Outline;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.pipeline.steps.template.Scope;
import dev.sluice.pipeline.steps.template.Template;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFingerprint;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one step in two goes: first what it gives, and what it reads once that is known of every step. */
final class StepReader {
    private static final int DEFAULT_PART_TOKENS = 1000;
    private static final int MAX_PART_TOKENS = 1_000_000;

    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_ -]{0,63}(?<! )");

    /** Templates have their own use for the first two, and a job's results for the third. */
    private static final Set<String> RESERVED_NAMES = Set.of(Scope.ITEM, "this", "sluice");

    /** Sluice sets these, or could not read the answer that they ask for. */
    private static final Set<String> RESERVED_PARAMS = Set.of(
            "model",
            "messages",
            "input",
            "stream",
            "stream_options",
            "background",
            "n",
            "best_of",
            "tools",
            "tool_choice",
            "functions",
            "function_call",
            "audio",
            "modalities",
            "encoding_format");

    private enum Kind {
        CHAT("prompt", "model, system, schema, params"),
        EMBED("embed", "model, params"),
        SPLIT("split", "tokens");

        private final String template;
        private final String fields;

        Kind(String template, String others) {
            this.template = template;
            this.fields = "name, " + template + ", " + others + ", forEach, if";
        }

        boolean takes(String field) {
            return List.of(fields.split(", ")).contains(field);
        }
    }

    private final JsonNode source;
    private final String field;
    private final String name;
    private final Kind kind;
    private final @Nullable AnswerSchema schema;

    StepReader(JsonNode source, String field) {
        if (!source.isObject()) {
            throw ApiError.badField(field, "must be an object");
        }
        this.source = source;
        this.field = field;
        this.name = readName();
        this.kind = readKind();
        this.schema = source.hasNonNull("schema") ? new AnswerSchema(source.path("schema"), at("schema")) : null;
    }

    String key() {
        return Path.key(name);
    }

    Outline output() {
        Outline one =
                schema != null ? schema.outline() : kind == Kind.SPLIT ? Outline.listOf(Outline.PLAIN) : Outline.PLAIN;
        return source.hasNonNull("forEach") ? Outline.listOf(one) : one;
    }

    Step read(Map<String, Outline> outputs) {
        var scope = new Scope(key(), outputs);
        Path forEach = source.hasNonNull("forEach") ? scope.forEach(text("forEach"), at("forEach")) : null;
        Path condition = source.hasNonNull("if") ? scope.condition(text("if"), at("if")) : null;
        if (text(kind.template).isBlank()) {
            throw ApiError.badField(at(kind.template), "is empty");
        }
        Template main = template(kind.template, scope);
        Step.Action action = switch (kind) {
            case CHAT ->
                new Step.Chat(
                        model(),
                        source.hasNonNull("system") ? template("system", scope) : null,
                        main,
                        schema,
                        byName(params()),
                        new BodyFrames());
            case EMBED -> new Step.Embed(model(), main, params());
            case SPLIT -> new Step.Split(main, tokens());
        };
        return new Step(
                name,
                key(),
                field,
                source,
                settings(),
                action,
                forEach,
                condition,
                Set.copyOf(scope.stepsRead()),
                List.copyOf(scope.cellsRead()));
    }

    private String settings() {
        ArrayNode settings = Json.MAPPER
                .createArrayNode()
                .add(kind.template)
                .add(source.get("model"))
                .add(source.get("schema"))
                .add(params());
        return Base64.getEncoder().encodeToString(JsonFingerprint.of(Json.bytes(settings)));
    }

    private String readName() {
        String given = text("name");
        if (!NAME.matcher(given).matches()) {
            throw ApiError.badField(at("name"), "must be 1 to 64 letters, digits and _, with spaces or - between");
        }
        if (RESERVED_NAMES.contains(Path.key(given))) {
            throw ApiError.badField(at("name"), "cannot be \"" + given + "\", which has a meaning of its own");
        }
        return given;
    }

    private Kind readKind() {
        List<Kind> kinds = Stream.of(Kind.values())
                .filter(each -> source.hasNonNull(each.template))
                .toList();
        List<Kind> candidates = kinds.size() == 1 ? kinds : List.of(Kind.values());
        source.fieldNames().forEachRemaining(given -> {
            if (source.hasNonNull(given) && candidates.stream().noneMatch(each -> each.takes(given))) {
                Kind nearest = candidates.get(0);
                throw ApiError.badField(
                        at(given),
                        "is not a field of a step with " + nearest.template + ", which takes " + nearest.fields);
            }
        });
        if (kinds.size() != 1) {
            throw ApiError.badField(field, "must have exactly one of prompt, embed and split");
        }
        return kinds.get(0);
    }

    private String model() {
        return Names.check(at("model"), text("model"));
    }

    private Template template(String member, Scope scope) {
        return new Template(text(member), at(member), scope);
    }

    private ObjectNode params() {
        if (!source.hasNonNull("params")) {
            return Json.MAPPER.createObjectNode();
        }
        if (!(source.path("params") instanceof ObjectNode params)) {
            throw ApiError.badField(at("params"), "must be an object");
        }
        params.fieldNames().forEachRemaining(param -> {
            if (RESERVED_PARAMS.contains(param) || (schema != null && param.equals("response_format"))) {
                throw ApiError.badField(
                        at("params." + param), "cannot be set: a step writes its own request, for one whole answer");
            }
        });
        return params;
    }

    private static Map<String, Object> byName(ObjectNode params) {
        var values = new LinkedHashMap<String, Object>();
        params.properties().forEach(param -> values.put(param.getKey(), param.getValue()));
        return Collections.unmodifiableMap(values);
    }

    private int tokens() {
        if (!source.hasNonNull("tokens")) {
            return DEFAULT_PART_TOKENS;
        }
        double tokens = source.path("tokens").doubleValue();
        if (tokens != Math.rint(tokens) || tokens < 1 || tokens > MAX_PART_TOKENS) {
            throw ApiError.badField(at("tokens"), "must be a whole number from 1 to " + MAX_PART_TOKENS);
        }
        return (int) tokens;
    }

    private String text(String member) {
        if (!source.path(member).isTextual()) {
            throw ApiError.badField(at(member), source.hasNonNull(member) ? "must be a string" : "is required");
        }
        return source.path(member).textValue();
    }

    private String at(String member) {
        return field + "." + member;
    }
}
