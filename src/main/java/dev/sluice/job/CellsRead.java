package dev.sluice.job;

import dev.sluice.pipeline.steps.Plan;
import dev.sluice.support.json.JsonMembers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Picks the cells of a row on which its result can depend. For one thread at a time. */
final class CellsRead {
    private final Plan plan;
    private final Map<String, Boolean> byColumn = new HashMap<>();

    CellsRead(Plan plan) {
        this.plan = plan;
    }

    static JsonMembers cellsOf(byte[] row) {
        return new JsonMembers(row, 0, row.length, "A row");
    }

    boolean includes(String column) {
        return byColumn.computeIfAbsent(
                column,
                name -> plan.steps().stream()
                        .anyMatch(step -> !plan.columnsRead(step, List.of(name)).isEmpty()));
    }

    /** The row without the others. */
    byte[] of(byte[] row) {
        JsonMembers cells = cellsOf(row);
        return cells.without(
                cells.names().stream().filter(name -> !includes(name)).toList());
    }
}
