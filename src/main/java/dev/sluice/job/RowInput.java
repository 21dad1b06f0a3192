package dev.sluice.job;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.pipeline.steps.ExactJson;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.RawJson;

/**
 * The input of a row's task.
 *
 * @param plan the number under which the steps are stored, once for all rows
 * @param rerun whether the job may have answers for it already; a first run is spared the looking
 * @param row only the cells that the steps read
 */
record RowInput(long plan, boolean rerun, JsonNode row) {
    static RowInput parse(byte[] input) {
        JsonNode fields = ExactJson.row(input);
        return new RowInput(
                fields.path("plan").longValue(), fields.path("rerun").booleanValue(), fields.path("row"));
    }

    static byte[] write(long plan, boolean rerun, byte[] row) {
        return Json.write(json -> {
            json.writeStartObject();
            json.writeNumberField("plan", plan);
            json.writeBooleanField("rerun", rerun);
            json.writePOJOField("row", new RawJson(row));
            json.writeEndObject();
        });
    }
}
