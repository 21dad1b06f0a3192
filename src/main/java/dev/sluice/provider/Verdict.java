package dev.sluice.provider;

import dev.sluice.quota.Observation;
import org.jspecify.annotations.Nullable;

/**
 * What a provider's answer means.
 *
 * @param errorCode null on success, else the task's {@code errorCode}
 * @param message null on success, else the status and the provider's own words
 * @param requestId the provider's name for the request, for its support desk
 */
public record Verdict(
        Observation observation,
        @Nullable String errorCode,
        @Nullable String message,
        @Nullable String requestId) {}
