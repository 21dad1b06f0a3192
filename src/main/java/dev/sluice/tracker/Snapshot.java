package dev.sluice.tracker;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.model.Counts;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** How a scope stood at a time. It is rendered once, however many clients watch. */
public record Snapshot(long at, Counts counts, byte[] json) {
    static Snapshot of(
            long at, Counts counts, double pace, OptionalDouble eta, @Nullable Waiting waiting, List<Task> tasks) {
        return new Snapshot(at, counts, Json.write(json -> {
            json.writeStartObject();
            counts.write(json);
            json.writeNumberField("tasksPerSecond", counts.total() == 0 ? 0 : Math.round(pace * 1000) / 1000.0);
            json.writeFieldName("etaSeconds");
            if (counts.active() == 0) {
                json.writeNumber(0);
            } else if (eta.isEmpty() || (waiting != null && waiting.reason().needsAttention())) {
                json.writeNull();
            } else {
                long wait = waiting == null || waiting.until() == Waiting.INDEFINITELY ? 0 : waiting.until() - at;
                json.writeNumber((long) Math.ceil(Math.max(eta.getAsDouble(), wait / 1000.0)));
            }
            Waiting.write(json, "waiting", waiting);
            json.writeArrayFieldStart("tasks");
            for (Task task : tasks) {
                writeEntry(json, task);
            }
            json.writeEndArray();
            json.writeEndObject();
        }));
    }

    private static void writeEntry(JsonGenerator json, Task task) throws IOException {
        json.writeStartObject();
        json.writeStringField("id", task.spec().id());
        json.writeStringField("title", task.spec().shownTitle());
        json.writeStringField("status", task.status().wireName());
        if (task.duration() != null) {
            json.writeNumberField("duration", task.duration());
        }
        Failure failure = task.failure();
        if (failure != null && task.status() == Status.FAILED) {
            json.writeStringField("error", failure.message());
        }
        json.writeEndObject();
    }

    /** Whether there was work and none is left. */
    public boolean done() {
        return counts.total() > 0 && counts.active() == 0;
    }

    /** The data of the {@code done} event. */
    public byte[] summary() {
        return Json.write(json -> {
            json.writeStartObject();
            json.writeNumberField("total", counts.total());
            counts.writeOutcomes(json);
            json.writeEndObject();
        });
    }
}
