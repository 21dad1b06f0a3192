package dev.sluice.provider.wire;

import dev.sluice.quota.facts.Observation;
import org.jspecify.annotations.Nullable;

/**
 * What a provider's answer means.
 *
 * @param errorCode null on success, else the task's {@code errorCode}
 * @param message null on success, else the status and the provider's own words
 * @param requestId the provider's name for the request, for its support desk
 * @param finishReason {@code stop}, {@code tool_calls}, {@code length} or {@code content_filter}; null for embeddings
 *     and errors
 * @param fault null on success, and where no whole answer came
 */
public record Verdict(
        Observation observation,
        @Nullable String errorCode,
        @Nullable String message,
        @Nullable String requestId,
        @Nullable String finishReason,
        @Nullable Fault fault) {

    /** Of a stream, or of a request that brought no whole answer. */
    public Verdict(
            Observation observation, @Nullable String errorCode, @Nullable String message, @Nullable String requestId) {
        this(observation, errorCode, message, requestId, null, null);
    }
}
