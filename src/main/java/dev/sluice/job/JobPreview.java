package dev.sluice.job;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.pipeline.steps.ExactJson;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.pipeline.steps.Preview;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.util.List;
import java.util.function.LongConsumer;

/** Tries steps on a row of a job's table, without keeping them and without a request. */
public final class JobPreview {
    private JobPreview() {}

    /** Reads the body of a call. The models need not be served, since nothing is sent. */
    public static Plan planOf(byte[] body) {
        ObjectNode fields = Json.MAPPER.createObjectNode();
        JsonFields.readObject(body, 0, body.length, "A preview", (field, json) -> {
            if (!field.equals("steps")) {
                throw JsonFields.unknown(field, "a preview");
            }
            fields.set(field, Json.subtree(json));
        });
        return Plan.parse(fields.path("steps"), "steps");
    }

    /** {@code row} counts from 1. {@code require} is told its size before it is loaded. */
    public static List<Preview> of(
            Sql sql, Controls controls, StoredJob job, Plan plan, long row, LongConsumer require) {
        List<RowResult> found = new JobResults(job, null)
                .page(sql, controls, row - 1, 1, 1, require)
                .rows();
        if (found.isEmpty()) {
            throw ApiError.badField("row", "is past the end of the table, which has " + job.rowCount() + " rows");
        }
        TableColumns.of(sql, job).requireFor(plan);
        RowResult result = found.get(0);
        return Preview.of(
                plan,
                ExactJson.row(result.row().bytes()),
                Json.tree(result.outputs().bytes()));
    }
}
