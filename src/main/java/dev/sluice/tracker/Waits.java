package dev.sluice.tracker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.store.SavedState;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.support.StoredNames;
import dev.sluice.support.json.Json;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Why ready tasks are held back, as the dispatcher sees it. */
public record Waits(Map<Key, Waiting> reasons) {
    public static final Waits NONE = new Waits(Map.of());

    private static final Waiting AT_THE_PROVIDER = new Waiting(
            Reason.PROVIDER_BATCH, Waiting.INDEFINITELY, "waiting for the provider's Batch API, which may take a day");

    /** Where the dispatcher leaves it for the other replicas. */
    public static final String SAVED_AS = "waits";

    /** With a {@code budget}, the reason is that budget's, and so concerns only the tasks under it. */
    public record Key(String queue, String model, @Nullable BudgetScope budget) {
        public Key(String queue, String model) {
            this(queue, model, null);
        }

        /** Of what keeps a model's batches at its provider from going on, whatever their queue. */
        public static Key ofBatches(String model) {
            return new Key("", model);
        }
    }

    public @Nullable Waiting of(LaneKey lane) {
        Waiting gravest = reasons.get(new Key(lane.queue(), lane.model()));
        for (BudgetScope budget : BudgetScope.around(lane.queue(), lane.group())) {
            gravest = Waiting.graver(gravest, reasons.get(new Key(lane.queue(), lane.model(), budget)));
        }
        return gravest;
    }

    public @Nullable Waiting of(Task task, long now) {
        if (task.status() != Status.QUEUED) {
            return null;
        } else if (task.parked()) {
            return reasons.getOrDefault(Key.ofBatches(task.next().model()), AT_THE_PROVIDER);
        }
        Waiting ahead = of(LaneKey.of(task));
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
                BudgetScope budget = entry.getKey().budget();
                if (budget != null) {
                    json.writeString(budget.kind().name());
                    json.writeString(budget.name());
                }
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
            BudgetScope budget = StoredNames.read(BudgetScope.Kind.values(), entry.path(3))
                    .map(kind -> new BudgetScope(kind, entry.path(4).asText()))
                    .orElse(null);
            reasons.put(
                    new Key(entry.path(0).asText(), entry.path(1).asText(), budget), Waiting.fromTree(entry.path(2)));
        }
        return new Waits(reasons);
    }
}
