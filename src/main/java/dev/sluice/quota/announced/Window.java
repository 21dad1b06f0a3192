package dev.sluice.quota.announced;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.facts.Meter;

/**
 * Works out over what span a limit applies, and whether it refills evenly or all at once.
 *
 * <pre>
 * window  = reset × limit ÷ (limit − remaining)      or the usual span, such as a minute, within its rounding error
 * stepped = after 2 readings that do not fit the window so far; the window is then the longest reset, rounded up
 * even    = again after 10 readings in a row that fit, and two windows with no misfit
 * </pre>
 *
 * A reset header is the time until the allowance is full. With even refill the first line gives the same result in
 * every answer. Where it keeps changing, the allowance returns in one step. A window that a header states is used as it
 * is.
 */
final class Window {
    private static final long MINUTE = 60_000;
    private static final long[] USUAL = {MINUTE, 1_000, 86_400_000, 3_600_000, 10_000};
    private static final long LONGEST = 31 * 86_400_000L;
    private static final double TOLERANCE = 1.03;
    private static final int MISFITS_OF_A_STEP = 2;

    private long evenMs = MINUTE;
    private long stepMs;
    private boolean measured;
    private int misfits;
    private long lastMisfitAt;
    private int fitsSince;

    long lengthMs() {
        return stepped() ? stepMs : evenMs;
    }

    boolean stepped() {
        return misfits >= MISFITS_OF_A_STEP;
    }

    boolean provenEven() {
        return measured && misfits == 0;
    }

    /** Whether the limit sets a pace, as opposed to an allowance for the hour or the day. */
    boolean isShort() {
        return lengthMs() <= 2 * MINUTE;
    }

    void learn(Meter meter, long now) {
        boolean stated = meter.windowMs() > 0;
        if (stated) {
            evenMs = meter.windowMs();
        }
        double used = (double) (meter.limit() - meter.remaining());
        if (meter.resetMs() <= 0 || used <= 0) {
            return;
        }
        stepMs = stated ? evenMs : Math.max(stepMs, roundedUp(meter.resetMs()));

        // Both figures are rounded, so they only bound the window. An overdrawn allowance shows as 0.
        double resetError = meter.resetMs() % 1000 == 0 ? 1000 : 1;
        double usedError = meter.unit() == Meter.Unit.TOKENS && meter.remaining() % 1000 == 0 ? 1000 : 1;
        double least = ((double) meter.resetMs() - resetError) * meter.limit() / (used + usedError - 1) / TOLERANCE;
        double most =
                ((double) meter.resetMs() + resetError) * meter.limit() / Math.max(1, used - usedError) * TOLERANCE;
        boolean overdrawn = measured && meter.remaining() == 0;
        if (evenMs <= most && (evenMs >= least || overdrawn)) {
            if (++fitsSince >= 10 && now - lastMisfitAt > 2 * stepMs) {
                misfits = 0;
            }
        } else {
            misfits = Math.min(MISFITS_OF_A_STEP, misfits + (measured || stated ? 1 : 0));
            lastMisfitAt = now;
            fitsSince = 0;
            if (!stated) {
                evenMs = usualBetween(least, most, (double) meter.resetMs() * meter.limit() / used);
            }
        }
        measured = true;
    }

    private static long usualBetween(double least, double most, double otherwise) {
        for (long usual : USUAL) {
            if (usual >= least && usual <= most) {
                return usual;
            }
        }
        return Math.max(1, Math.min(LONGEST, Math.round(otherwise)));
    }

    /** The longest reset seen falls a little short of the window. */
    private static long roundedUp(long resetMs) {
        return usualBetween((double) resetMs, 1.2 * resetMs, (double) resetMs);
    }

    String inWords() {
        long length = lengthMs();
        if (length == MINUTE) {
            return "minute";
        } else if (length == 86_400_000) {
            return "day";
        } else if (length == 3_600_000) {
            return "hour";
        }
        return length < 1_500 ? "second" : Math.round(length / 1000.0) + " seconds";
    }

    void save(ObjectNode saved) {
        saved.put("windowMs", lengthMs()).put("stepped", stepped());
    }

    void restore(JsonNode saved) {
        evenMs = Math.max(1, saved.path("windowMs").asLong(MINUTE));
        if (saved.path("stepped").asBoolean()) {
            stepMs = evenMs;
            misfits = MISFITS_OF_A_STEP;
        }
    }
}
