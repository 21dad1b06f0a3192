package dev.sluice.pipeline.steps.template;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the names of one row stand for.
 *
 * @param cells by the {@link Path#key} of their columns
 * @param outputs by the key of their steps
 */
public record Values(
        Map<String, JsonNode> cells,
        Map<String, JsonNode> outputs,
        @Nullable JsonNode item) {

    public static Values of(JsonNode row, Map<String, JsonNode> outputs) {
        var cells = new HashMap<String, JsonNode>();
        row.properties().forEach(cell -> cells.put(Path.key(cell.getKey()), cell.getValue()));
        return new Values(cells, outputs, null);
    }

    public Values with(JsonNode item) {
        return new Values(cells, outputs, item);
    }

    /** A missing node if there is nothing there. Of columns with dots in their names, the longest that fits wins. */
    public JsonNode at(Path path) {
        JsonNode start = item != null && path.key(1).equals(Scope.ITEM) ? item : outputs.get(path.key(1));
        if (start != null) {
            return path.follow(start, 1);
        }
        for (int parts = path.length(); parts > 0; parts--) {
            JsonNode cell = cells.get(path.key(parts));
            if (cell != null) {
                return path.follow(cell, parts);
            }
        }
        return MissingNode.getInstance();
    }

    /** Not false, null or empty. A spreadsheet's FALSE arrives as text, and counts as false too. */
    public static boolean holds(JsonNode value) {
        return switch (value.getNodeType()) {
            case MISSING, NULL -> false;
            case BOOLEAN -> value.booleanValue();
            case STRING ->
                !value.textValue().isBlank() && !value.textValue().strip().equalsIgnoreCase("false");
            case ARRAY, OBJECT -> !value.isEmpty();
            default -> true;
        };
    }
}
