package dev.sluice.lifecycle;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Names;
import dev.sluice.model.QueueSettings;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields that a caller sent for a queue. Those left out keep their values. */
public final class QueuePatch {
    private static final int MOST_QUEUES = 1000;
    private static final long LARGEST_CAP = 1_000_000;
    private static final long LONGEST_INTERVAL_MS = Duration.ofDays(366).toMillis();
    private static final long LARGEST_BUDGET = 1L << 53;

    private final String name;
    private final Map<String, Long> limits = new HashMap<>();
    private final Map<String, Boolean> flags = new HashMap<>();
    private @Nullable BudgetSetting budget;

    public QueuePatch(String name, byte[] body) {
        this.name = Names.check("name", name);
        if (body.length > 0) {
            JsonFields.readObject(body, 0, body.length, "A queue", this::read);
        }
    }

    private void read(String field, JsonParser json) throws IOException {
        switch (field) {
            case "concurrency", "intervalCap" -> limits.put(field, limit(json, 1, LARGEST_CAP));
            case "interval" -> limits.put(field, limit(json, 0, LONGEST_INTERVAL_MS));
            case "tokenBudget" -> limits.put(field, limit(json, 0, LARGEST_BUDGET));
            case BudgetSetting.FIELD -> budget = new BudgetSetting(json);
            case "carryoverIntervalCount", "strict", "paused" -> flags.put(field, JsonFields.flag(json));
            // A queue as it was read back may be sent again.
            case "tokensUsed", "tokensReserved" -> {}
            case "name" -> {
                if (!JsonFields.text(json).equals(name)) {
                    throw ApiError.badField(field, "cannot be changed");
                }
            }
            default -> throw JsonFields.unknown(field, "a queue");
        }
    }

    private static long limit(JsonParser json, long least, long most) throws IOException {
        return json.currentToken() == JsonToken.VALUE_NULL
                ? QueueSettings.UNLIMITED
                : JsonFields.whole(json, least, most);
    }

    /** Creates or changes the queue, and returns it. */
    public QueueSettings apply(Tx tx) {
        Map<String, QueueSettings> queues = tx.controls().queues();
        if (!queues.containsKey(name) && queues.size() >= MOST_QUEUES) {
            throw new ApiError(400, "There can be at most " + MOST_QUEUES + " queues. Groups have no such limit.");
        }
        QueueSettings before = queues.getOrDefault(name, QueueSettings.open(name));
        var after = new QueueSettings(
                name,
                limits.getOrDefault("concurrency", before.concurrency()),
                limits.getOrDefault("intervalCap", before.intervalCap()),
                limits.getOrDefault("interval", before.interval()),
                flags.getOrDefault("carryoverIntervalCount", before.carryoverIntervalCount()),
                flags.getOrDefault("strict", before.strict()),
                flags.getOrDefault("paused", before.paused()),
                limits.getOrDefault("tokenBudget", before.tokenBudget()));
        if (after.strict() && !after.limitsRate()) {
            throw ApiError.badField("strict", "needs an intervalCap and an interval above 0");
        }
        QueueTable.save(tx, after);
        if (budget != null) {
            budget.apply(tx, BudgetScope.ofQueue(name));
        }
        return after;
    }
}
