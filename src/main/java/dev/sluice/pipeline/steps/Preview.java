package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.support.ApiError;
import dev.sluice.support.Texts;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** A step's templates as they read for one row. Of a {@code forEach}, for its first item. */
@RegisterForReflection
@Schema(name = "StepPreview")
public record Preview(
        String step,
        String system,

        @Schema(description = "The prompt, or the text to embed or split.")
        String text,

        @Schema(description = "The steps that it reads and that have no output for this row, so it has gaps.")
        List<String> lacks) {
    private static final int LONGEST = 20_000;

    /** {@code outputs} are those that the row has so far, by step name. */
    public static List<Preview> of(Plan plan, JsonNode row, JsonNode outputs) {
        Map<String, JsonNode> byKey = new HashMap<>();
        outputs.properties().forEach(output -> byKey.put(Path.key(output.getKey()), output.getValue()));
        byKey.keySet().retainAll(plan.steps().stream().map(Step::key).toList());
        return plan.steps().stream()
                .map(step -> of(step, plan, Values.of(row, byKey)))
                .toList();
    }

    private static Preview of(Step step, Plan plan, Values values) {
        Path forEach = step.forEach();
        StepCall call = StepCall.render(
                step, forEach == null ? values : values.with(values.at(forEach).path(0)), StepCall.limitsOf(step));
        if (call == null) {
            throw ApiError.badField(step.field(), "comes to too long a text for this row, or loops too often");
        }
        List<String> lacks = plan.steps().stream()
                .filter(other ->
                        step.after().contains(other.key()) && !values.outputs().containsKey(other.key()))
                .map(Step::name)
                .toList();
        return new Preview(
                step.name(), Texts.shortened(call.system(), LONGEST), Texts.shortened(call.text(), LONGEST), lacks);
    }
}
