package dev.sluice.quota.inferred;

import dev.sluice.quota.inferred.Recoveries.Mark;

/**
 * Tells refusals that come at any rate, such as an overloaded gateway's, from those of a limit. If they go on although
 * the rate has been cut well below what the provider accepts, slowing down does not help, and they are tolerated.
 *
 * <pre>
 * noise      if 4 or more runs of refusals began below the top rate, the last at ≤ 0.85 × the rate accepted since,
 *            and at most 60% of the requests since were refused
 * tolerance  = min(0.75, 2.5 × the part refused)
 * credit     + tolerance for each request, up to 8; − 1 for each refusal. A refusal with no credit ends the tolerance.
 * </pre>
 */
final class Noise {
    private static final int ONSETS = 4;
    private static final double WELL_UNDER = 0.85;
    private static final double MOST_REFUSED = 0.6;
    private static final int LONGEST_CALM = 500;
    private static final double MOST_CREDIT = 8;

    private double sent;

    /** Refusals tolerated for each request sent; 0 while there is no noise. */
    private double tolerance;

    private double credit;

    /** How many runs of refusals have begun since the one at the top rate. The fields below describe that one. */
    private int onsets;

    private double topRate;
    private double firstSent;
    private Mark first = new Mark(0, 0);
    private double lastAdmitted;

    void sent(double weight) {
        sent += weight;
        credit = Math.min(MOST_CREDIT, credit + tolerance);
    }

    boolean tolerates() {
        if (credit < 1) {
            tolerance = 0;
            return false;
        }
        credit--;
        return true;
    }

    /**
     * Notes that refusals began at this rate.
     *
     * @return the rate to go back to if they are noise, else 0
     */
    double onset(double rate, Mark now) {
        boolean afresh = rate >= topRate || now.admitted() - lastAdmitted > LONGEST_CALM;
        lastAdmitted = now.admitted();
        if (afresh) {
            onsets = 0;
            topRate = rate;
            firstSent = sent;
            first = now;
            return 0;
        }
        double refusedPart = 1 - (now.admitted() - first.admitted()) / Math.max(1, sent - firstSent);
        if (++onsets < ONSETS || rate > WELL_UNDER * first.rateUntil(now) || refusedPart > MOST_REFUSED) {
            return 0;
        }
        tolerance = Math.min(0.75, 2.5 * refusedPart);
        credit = MOST_CREDIT;
        double restored = topRate;
        topRate = 0;
        return restored;
    }
}
