package dev.sluice.model;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.support.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * How the callback of a finished task stands.
 *
 * @param event the event that finished the task
 * @param dueAt when it is sent next, or 0 if never
 * @param error why the last attempt failed
 */
public record Delivery(
        long task,
        long event,
        long dueAt,
        int attempts,
        long lastAttemptAt,
        @Nullable String error) {
    public static Delivery first(Task finished) {
        return new Delivery(finished.seq(), finished.version(), finished.finishedAt(), 0, 0, null);
    }

    public Delivery attempted(long now, @Nullable String failure, long nextDueAt) {
        return new Delivery(task, event, nextDueAt, attempts + 1, now, failure);
    }

    /** Writes the field {@code callback} as the API shows it. */
    public static void write(JsonGenerator json, @Nullable Delivery delivery) throws IOException {
        if (delivery == null) {
            json.writeNullField("callback");
            return;
        }
        json.writeObjectFieldStart("callback");
        json.writeStringField(
                "status", delivery.dueAt > 0 ? "pending" : delivery.error == null ? "delivered" : "failed");
        json.writeNumberField("attempts", delivery.attempts);
        Json.time(json, "lastAttemptAt", delivery.lastAttemptAt);
        Json.time(json, "nextAttemptAt", delivery.dueAt);
        json.writeStringField("error", delivery.error);
        json.writeEndObject();
    }
}
