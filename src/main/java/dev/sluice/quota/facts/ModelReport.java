package dev.sluice.quota.facts;

import dev.sluice.model.Waiting;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one model's quota. The counters start at zero with the process.
 *
 * @param shareInUse how much of the tightest limit was used lately, from 0 to 1; 0 if no limit is known
 * @param concurrencyLimit 0 if there is none
 * @param silentMs for how long requests have been in flight with none ending
 * @param tokens input and output tokens, as the provider reported them
 * @param refusals requests that were answered with a 429
 */
public record ModelReport(
        String model,
        List<Limit> limits,
        double answersPerSecond,
        double shareInUse,
        int concurrencyLimit,
        int inFlight,
        long silentMs,
        @Nullable Waiting hold,
        long requests,
        long tokens,
        long refusals) {

    /** At most {@code limit} of {@code unit} in {@code windowMs}. */
    public record Limit(String name, Meter.Unit unit, long limit, long windowMs, Source source) {}

    /** How a limit was learned. */
    public enum Source {
        HEADERS,
        REFUSALS
    }
}
