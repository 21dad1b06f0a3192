package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.pipeline.steps.template.CellUse;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.pipeline.steps.template.Scope;
import dev.sluice.pipeline.steps.template.Template;
import dev.sluice.pipeline.steps.template.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One step of a {@link Plan}.
 *
 * @param key its name as templates match it
 * @param field how a complaint names it, as in {@code steps[2]}
 * @param source the step as it was written, which is not to be changed
 * @param settings a hash of all that its requests hold beside the rendered texts
 * @param after the keys of the steps whose outputs it reads
 */
public record Step(
        String name,
        String key,
        String field,
        JsonNode source,
        String settings,
        Action action,
        @Nullable Path forEach,
        @Nullable Path condition,
        Set<String> after,
        List<CellUse> cells) {

    /** What a step does, once or for each item. */
    public sealed interface Action {
        /** The prompt, or the text to embed or split. */
        Template text();
    }

    public record Chat(
            String model,
            @Nullable Template system,
            Template text,
            @Nullable AnswerSchema schema,
            Map<String, Object> params,
            BodyFrames frames)
            implements Action {
        int schemaSize() {
            return schema == null ? 0 : schema.instruction().length();
        }
    }

    public record Embed(String model, Template text, ObjectNode params) implements Action {}

    public record Split(Template text, int tokens) implements Action {}

    /** Whether its {@code if} rules out the whole step. One that names the item rules out items. */
    boolean skips(Values values) {
        return condition != null && !asksOfEachItem(condition) && !Values.holds(values.at(condition));
    }

    /** The values with which it is done: once, or for each item of a list, with null for an item that is ruled out. */
    List<@Nullable Values> turns(Values values) {
        List<@Nullable Values> turns = new ArrayList<>(1);
        if (forEach == null) {
            turns.add(values);
        } else if (values.at(forEach).isArray()) {
            for (JsonNode item : values.at(forEach)) {
                Values withItem = values.with(item);
                boolean ruledOut =
                        condition != null && asksOfEachItem(condition) && !Values.holds(withItem.at(condition));
                turns.add(ruledOut ? null : withItem);
            }
        }
        return turns;
    }

    private boolean asksOfEachItem(Path path) {
        return forEach != null && path.key(1).equals(Scope.ITEM);
    }

    /** Null for a step that makes no request. */
    public @Nullable String model() {
        return action instanceof Chat chat ? chat.model() : action instanceof Embed embed ? embed.model() : null;
    }
}
