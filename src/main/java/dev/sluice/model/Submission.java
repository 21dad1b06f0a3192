package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/**
 * A valid task that is not stored yet.
 *
 * @param metadata the caller's own JSON, which is kept with the task and never sent
 * @param named what the call itself says of the task's queue and group, where the spec may hold defaults
 * @param line its place in a file, or 0
 */
public record Submission(
        TaskSpec spec, RequestEstimate first, byte[] input, byte @Nullable [] metadata, Scope named, long line) {

    /** This task in the place of another, whose queue and group it keeps unless the call names its own. */
    public Submission replacing(TaskSpec old) {
        var placed = new TaskSpec(
                spec.id(),
                spec.type(),
                spec.title(),
                named.queue() == null ? old.queue() : spec.queue(),
                named.group() == null ? old.group() : spec.group(),
                spec.priority(),
                spec.maxRetries(),
                spec.timeoutMs(),
                spec.notBefore(),
                spec.deadline(),
                spec.callbackUrl(),
                spec.keyName(),
                spec.inputBytes(),
                spec.traceparent(),
                spec.tier());
        return new Submission(placed, first, input, metadata, named, line);
    }

    /** For {@link TaskSpec#inputBytes}, by which reads are kept within memory. They load the two together. */
    public static int storedBytes(byte[] input, byte @Nullable [] metadata) {
        return input.length + (metadata == null ? 0 : metadata.length);
    }
}
