package dev.sluice.quota.facts;

/**
 * One limit as a provider reported it in one answer.
 *
 * @param name tells a model's limits apart, such as {@code tokens} and {@code project-tokens}
 * @param resetMs the time until the allowance is whole again, or {@link #UNSTATED}
 * @param windowMs the span that the limit applies to, or {@link #UNSTATED}
 */
public record Meter(String name, Unit unit, long limit, long remaining, long resetMs, long windowMs) {
    public static final long UNSTATED = -1;

    /** What a limit counts. */
    public enum Unit {
        REQUESTS,
        TOKENS
    }
}
