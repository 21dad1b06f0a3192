package dev.sluice.tracker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.store.SavedState;
import dev.sluice.store.db.Sql;
import dev.sluice.support.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The outlook of each model that has a backlog, as the dispatcher sees it. */
public record Outlooks(Map<String, Outlook> byModel) {
    /** Where the dispatcher leaves it for the other replicas. */
    public static final String SAVED_AS = "outlooks";

    public byte[] toJson() {
        ObjectNode json = Json.MAPPER.createObjectNode();
        byModel.forEach((model, outlook) -> write(json.putObject(model), outlook));
        return Json.bytes(json);
    }

    private static void write(ObjectNode json, Outlook outlook) {
        json.put("provider", outlook.provider()).put("crowded", outlook.crowded());
        write(json.putArray("own"), outlook.own());
        write(json.putArray("ceilings"), outlook.ceilings());
        ArrayNode members = json.putArray("members");
        outlook.members().forEach(member -> write(members.addObject(), member));
    }

    private static void write(ArrayNode json, List<Allowance> allowances) {
        allowances.forEach(one -> json.addArray()
                .add(one.left())
                .add(one.perWindow())
                .add(one.windowMs())
                .add(one.resetsAt()));
    }

    static Outlooks published(Sql sql) {
        byte[] saved = SavedState.read(sql, SAVED_AS);
        Map<String, Outlook> byModel = new HashMap<>();
        if (saved != null) {
            Json.tree(saved).forEachEntry((model, entry) -> byModel.put(model, outlookOf(entry)));
        }
        return new Outlooks(byModel);
    }

    private static Outlook outlookOf(JsonNode json) {
        return new Outlook(
                json.path("provider").asText(),
                read(json.path("own")),
                read(json.path("ceilings")),
                json.path("crowded").asBoolean(),
                json.path("members").valueStream().map(Outlooks::outlookOf).toList());
    }

    private static List<Allowance> read(JsonNode json) {
        return json.valueStream()
                .map(one -> new Allowance(
                        one.path(0).asDouble(),
                        one.path(1).asDouble(),
                        one.path(2).asLong(),
                        one.path(3).asLong()))
                .toList();
    }
}
