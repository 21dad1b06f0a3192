package dev.sluice.quota;

/**
 * Tells refusals that come at any rate, such as an overloaded gateway's, from those of a limit. Under a limit, sending
 * less ends the refusals and the provider takes as much as before. If it takes less and less and still refuses, slowing
 * down is no cure, and that many refusals are put up with from then on.
 */
final class Noise {
    private static final int SURPRISES = 4;
    private static final double MOST_CREDIT = 8;

    private long sent;

    /** Refusals put up with for each request sent; 0 while there is no noise. */
    private double tolerance;

    private double credit;

    private int onsets;
    private double topRate;
    private double bestTaken;
    private long firstSent;
    private long firstAdmitted;
    private long markAdmitted;
    private long markBusyMs;

    void sent() {
        sent++;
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
     * Notes that refusals began.
     *
     * @param surprise whether they began at a rate that the provider was thought to sustain
     * @return the rate to go back to if they are noise, else 0
     */
    double onset(boolean surprise, double rate, long admitted, long busyMs) {
        if (!surprise && (rate >= topRate || onsets < 2 || admitted - markAdmitted > 400)) {
            begin(rate, admitted, busyMs);
            return 0;
        }
        if (++onsets % 2 == 1) {
            return 0;
        }
        long count = admitted - markAdmitted;
        double taken = (double) count / (double) Math.max(1, busyMs - markBusyMs);
        mark(admitted, busyMs);
        bestTaken = Math.max(bestTaken, taken);
        double refusedPart = 1 - (double) (admitted - firstAdmitted) / (double) Math.max(1, sent - firstSent);
        if (onsets < SURPRISES || taken > (count < 20 ? 0.5 : 0.8) * bestTaken || refusedPart > 0.6) {
            return 0;
        }
        tolerance = Math.min(0.75, 2.5 * refusedPart);
        credit = MOST_CREDIT;
        double restored = topRate;
        begin(0, admitted, busyMs);
        return restored;
    }

    private void begin(double rate, long admitted, long busyMs) {
        onsets = 0;
        topRate = rate;
        bestTaken = 0;
        firstSent = sent;
        firstAdmitted = admitted;
        mark(admitted, busyMs);
    }

    private void mark(long admitted, long busyMs) {
        markAdmitted = admitted;
        markBusyMs = busyMs;
    }
}
