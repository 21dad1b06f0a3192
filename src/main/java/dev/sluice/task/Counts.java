package dev.sluice.task;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;

/** Tasks by status, or a change in those numbers. */
public record Counts(long queued, long processing, long completed, long failed, long cancelled) {
    public static final Counts NONE = new Counts(0, 0, 0, 0, 0);

    public Counts plus(Status status, long tasks) {
        return switch (status) {
            case QUEUED -> new Counts(queued + tasks, processing, completed, failed, cancelled);
            case PROCESSING -> new Counts(queued, processing + tasks, completed, failed, cancelled);
            case COMPLETED -> new Counts(queued, processing, completed + tasks, failed, cancelled);
            case FAILED -> new Counts(queued, processing, completed, failed + tasks, cancelled);
            case CANCELLED -> new Counts(queued, processing, completed, failed, cancelled + tasks);
        };
    }

    public Counts plus(Counts other) {
        return new Counts(
                queued + other.queued,
                processing + other.processing,
                completed + other.completed,
                failed + other.failed,
                cancelled + other.cancelled);
    }

    public Counts minus(Counts other) {
        return plus(new Counts(-other.queued, -other.processing, -other.completed, -other.failed, -other.cancelled));
    }

    /** Writes the counts as fields of an open object. */
    public void write(JsonGenerator json) throws IOException {
        json.writeNumberField("total", total());
        json.writeNumberField("queued", queued);
        json.writeNumberField("processing", processing);
        writeOutcomes(json);
        json.writeNumberField("active", active());
    }

    public void writeOutcomes(JsonGenerator json) throws IOException {
        json.writeNumberField("completed", completed);
        json.writeNumberField("failed", failed);
        json.writeNumberField("cancelled", cancelled);
    }

    public long active() {
        return queued + processing;
    }

    public long total() {
        return active() + completed + failed + cancelled;
    }
}
