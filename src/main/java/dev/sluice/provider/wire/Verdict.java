package dev.sluice.provider.wire;

import dev.sluice.model.Usage;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import io.vertx.core.MultiMap;
import java.util.List;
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

    /** Of a stream that has ended, with the usage that it reported and its first error, if any. */
    public static Verdict ofStream(
            MultiMap headers, List<Meter> meters, @Nullable Usage usage, @Nullable Verdict failure) {
        String requestId = ReplyReader.requestId(headers);
        if (failure == null) {
            var answered = new Observation(Observation.Kind.ANSWERED, meters, Observation.NO_HINT, usage);
            return new Verdict(answered, null, null, requestId);
        }
        Observation seen = failure.observation();
        return new Verdict(
                new Observation(seen.kind(), seen.meters(), seen.retryAfterMs(), usage),
                failure.errorCode(),
                failure.message(),
                requestId,
                null,
                failure.fault());
    }
}
