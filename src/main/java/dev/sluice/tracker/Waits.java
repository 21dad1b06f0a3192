package dev.sluice.tracker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.store.SavedState;
import dev.sluice.store.db.Sql;
import dev.sluice.support.json.Json;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Why ready tasks are held back, as the dispatcher sees it. */
public record Waits(Map<Key, Waiting> reasons) {
    public static final Waits NONE = new Waits(Map.of());

    /** Where the dispatcher leaves it for the other replicas. */
    public static final String SAVED_AS = "waits";

    public record Key(String queue, String model) {}

    public @Nullable Waiting of(String queue, String model) {
        return reasons.get(new Key(queue, model));
    }

    public @Nullable Waiting of(Task task, long now) {
        if (task.status() != Status.QUEUED) {
            return null;
        }
        Waiting ahead = of(task.spec().queue(), task.next().model());
        if (task.dueAt() <= now) {
            return ahead;
        }
        return task.failure() == null
                ? new Waiting(Reason.NOT_BEFORE, task.dueAt(), "the task's notBefore has not come")
                : new Waiting(
                        Reason.RETRY,
                        task.dueAt(),
                        "backing off after " + task.failure().code());
    }

    public byte[] toJson() {
        return Json.write(json -> {
            json.writeStartArray();
            for (Map.Entry<Key, Waiting> entry : reasons.entrySet()) {
                json.writeStartArray();
                json.writeString(entry.getKey().queue());
                json.writeString(entry.getKey().model());
                json.writeTree(entry.getValue().toTree());
                json.writeEndArray();
            }
            json.writeEndArray();
        });
    }

    static Waits published(Sql sql) {
        byte[] json = SavedState.read(sql, SAVED_AS);
        if (json == null) {
            return NONE;
        }
        Map<Key, Waiting> reasons = new HashMap<>();
        for (JsonNode entry : Json.tree(json)) {
            reasons.put(new Key(entry.path(0).asText(), entry.path(1).asText()), Waiting.fromTree(entry.path(2)));
        }
        return new Waits(reasons);
    }
}
