package dev.sluice.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.support.json.Json;
import java.util.List;
import java.util.Set;

/** A table's columns in order, and those of them in which some cell is an object or an array. */
public record TableColumns(List<String> names, Set<String> nested) {
    /** None before the job has a table. */
    public static TableColumns of(Sql sql, StoredJob job) {
        byte[] stored = JobTable.document(sql, job.content());
        JsonNode document = stored == null ? Json.MAPPER.createObjectNode() : Json.tree(stored);
        return new TableColumns(texts(document.path("names")), Set.copyOf(texts(document.path("nested"))));
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::textValue).toList();
    }

    byte[] toJson() {
        ObjectNode document = Json.MAPPER.createObjectNode();
        names.forEach(document.putArray("names")::add);
        nested.forEach(document.putArray("nested")::add);
        return Json.bytes(document);
    }

    /** Throws a 400 that names what the steps use and the table lacks. */
    void requireFor(Plan plan) {
        plan.check(names, nested::contains);
    }
}
