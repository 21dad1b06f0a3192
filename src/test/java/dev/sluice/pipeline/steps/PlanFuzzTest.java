package dev.sluice.pipeline.steps;

import static dev.sluice.pipeline.steps.Plans.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.pipeline.steps.template.Template;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Whatever the steps are, they are refused with a 400 or they run. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class PlanFuzzTest {
    private static final JsonNode ROW = json("{'text': 'a {{b}}', 'list': [1, [2], {'k': null}], 'a.b': 1.5}");
    private static final JsonNode ANSWER = json("{'tags': ['x', null], 'n': 1e999, 'next': {'tags': [], 'n': 2}}");
    private static final JsonNode PLAN = json("""
            [{'name': 'find', 'model': 'm', 'prompt': '{{text}}', 'params': {'seed': 1}, 'schema': {'type': 'object',
               'required': ['tags'], '$defs': {'tag': {'type': 'string', 'pattern': '^x'}}, 'properties': {'next':
               {'$ref': '#'}, 'tags': {'type': 'array', 'items': {'$ref': '#/$defs/tag'}}, 'n': {'multipleOf': 2}}}},
             {'name': 'each', 'split': '{{item}}', 'forEach': 'find.tags', 'if': 'find.n', 'tokens': 5}]""");

    private static final List<String> PIECES = List.of(
            ("{{|}}|{|}|#|^|/|>|<|$|&|!|=|.| |\n|\0|😀|this|-index|-last|text|list|a.b|find|0|{{.}}|{{text}}|{{k}}"
                            + "|{{find.tags.0}}|{{=| |=}}|{{=a b=}}|{{!x}}|{{{text}}}|{{-index}}|{{..}}|{{list.}}")
                    .split("\\|"));
    private static final List<String> SECTIONS =
            List.of("list", "text", ".", "find", "find.tags", "next", "tags", "k", "this");
    private static final List<String> KEYS = List.of(
            ("name model prompt system schema params embed split tokens forEach if type enum const $ref $id $schema $defs"
                            + " allOf anyOf oneOf not then items prefixItems properties patternProperties required pattern"
                            + " additionalProperties unevaluatedProperties dependencies format minimum multipleOf nullable"
                            + " exclusiveMinimum maxLength minItems contains uniqueItems propertyNames")
                    .split(" "));
    private static final JsonNode VALUES = json("""
            [null, true, false, 0, -1, 0.1, 1e999, 99999999999999999999999, '', '.', '#', '#/', '#/%', '#/$defs/tag',
             '#/properties', '#x', 'array', 'email', 'find', 'each.0', 'item', 'list', '(', '[a', 'a{2,1}', '\\\\', [], {},
             [{}], [true], ['string', 'null'], [{'$ref': '#'}], {'$ref': '#'}, {'a': {}}, {'a': ['b']}, {'(': {}},
             {'type': 'integer'}, 'http://json-schema.org/draft-04/schema#']""");

    private final Random random = new Random(12);

    @Test
    void templates() {
        fuzz(4000, plan -> {
            ((ObjectNode) plan.get(0)).set("schema", json("{'properties': {'tags': {'items': {}}, 'n': {}}}"));
            ((ObjectNode) plan.get(1)).put("split", template(3));
        });
    }

    @Test
    void plans() {
        fuzz(4000, plan -> {
            for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
                var objects = new ArrayList<ObjectNode>();
                collect(plan, objects);
                pick(objects)
                        .set(
                                pick(KEYS),
                                VALUES.get(random.nextInt(VALUES.size())).deepCopy());
            }
        });
    }

    private void fuzz(int rounds, Consumer<ArrayNode> mutation) {
        int accepted = 0;
        for (int round = 0; round < rounds; round++) {
            ArrayNode steps = PLAN.deepCopy();
            mutation.accept(steps);
            try {
                Plan plan = Plan.parse(steps, "steps");
                plan.check(List.of("text", "list", "a.b"), "list"::equals);
                plan.steps().forEach(PlanFuzzTest::exercise);
                accepted++;
            } catch (ApiError refusal) {
                assertThat(refusal.status()).isEqualTo(400);
                assertThat(refusal).hasMessageStartingWith("steps[");
            } catch (RuntimeException e) {
                throw new AssertionError(steps.toString(), e);
            }
        }
        assertThat(accepted).isBetween(rounds / 50, rounds - rounds / 50);
    }

    private static void exercise(Step step) {
        if (step.action() instanceof Step.Split split) {
            Values values = Values.of(ROW, Map.of("find", ANSWER)).with(ANSWER.path("tags"));
            split.text().render(values, new Template.Limits(200, 200));
        } else if (step.action() instanceof Step.Chat chat && chat.schema() != null) {
            try {
                chat.schema().read(ANSWER);
            } catch (ProviderFailure failure) {
                assertThat(failure.code()).isEqualTo("invalid_answer");
            }
        }
    }

    private String template(int depth) {
        var text = new StringBuilder();
        for (int pieces = 1 + random.nextInt(4); pieces > 0; pieces--) {
            String name = pick(SECTIONS);
            text.append(
                    depth > 0 && random.nextInt(3) == 0
                            ? "{{" + pick(List.of("#", "^")) + name + "}}" + template(depth - 1) + "{{/" + name + "}}"
                            : pick(PIECES));
        }
        return text.toString();
    }

    private static void collect(JsonNode node, List<ObjectNode> objects) {
        if (node instanceof ObjectNode object) {
            objects.add(object);
        }
        node.forEach(child -> collect(child, objects));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
