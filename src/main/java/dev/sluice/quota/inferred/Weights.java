package dev.sluice.quota.inferred;

/**
 * Tells whether the {@link Pacer}'s limit is on requests or on tokens, and weighs each request to suit. A limit on tokens
 * refuses a request with a chance in proportion to its size, and one on requests pays no heed to it.
 *
 * <pre>
 * evidence = Σ ln(size of a refused request ÷ mean size), kept within ± 8: the log of the odds on tokens
 * tokens   from an evidence of 4, until it is below 0
 * weight   = 1, or under a limit on tokens size ÷ the mean size when that was found
 * </pre>
 */
final class Weights {
    private static final double CONVINCING = 4;
    private static final double MOST_EVIDENCE = 8;
    private static final int MEMORY = 200;

    private int sizes;
    private double mean;
    private double meanSquare;
    private double evidence;

    /** The tokens that weigh 1; 0 while the limit is on requests. */
    private double unit;

    double of(double tokens) {
        return unit == 0 ? 1 : tokens / unit;
    }

    double unit() {
        return unit;
    }

    /** The weight of the request that a typical token belongs to. A measurement may be off by one such. */
    double grain() {
        return unit == 0 || mean == 0 ? 1 : Math.max(1, meanSquare / mean / unit);
    }

    void sent(double tokens) {
        sizes = Math.min(MEMORY, sizes + 1);
        mean += (tokens - mean) / sizes;
        meanSquare += (tokens * tokens - meanSquare) / sizes;
    }

    /** Learns from the refusal that begins a run, and tells whether the weights have changed. */
    boolean refused(double tokens) {
        evidence = Math.max(-MOST_EVIDENCE, Math.min(MOST_EVIDENCE, evidence + Math.log(tokens / mean)));
        boolean changed = unit == 0 ? evidence >= CONVINCING : evidence < 0;
        if (changed) {
            unit = unit == 0 ? mean : 0;
        }
        return changed;
    }

    double meanTokens() {
        return mean;
    }

    /** Takes up what was found another way: a unit of tokens, or 0 for a limit on requests. */
    void adopt(double tokens) {
        unit = tokens;
        evidence = unit > 0 ? MOST_EVIDENCE : Math.min(0, evidence);
    }
}
