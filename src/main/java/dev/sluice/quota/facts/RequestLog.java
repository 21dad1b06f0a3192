package dev.sluice.quota.facts;

/** A model's latest requests by ordinal, in a ring that grows only while its oldest entry is still of use. */
public final class RequestLog {
    /** Twice the most in flight, since an answer's headers are of use only while its request is still here. */
    private static final int MAX_SIZE = 131_072;

    /** A model that answers thousands a second must not keep minutes of them. */
    private static final int MOST_OF_A_HISTORY = 16_384;

    private static final long RECENT_MS = 1_000;

    private TrackedRequest[] ring = new TrackedRequest[32];
    private long oldest = 1;
    private long newest;

    public long newest() {
        return newest;
    }

    public long oldest() {
        return oldest;
    }

    /** Whether every request after this ordinal is still here. */
    public boolean reachesBackTo(long ordinal) {
        return ordinal + 1 >= oldest;
    }

    public TrackedRequest get(long ordinal) {
        return ring[(int) (ordinal % ring.length)];
    }

    /** Requests after the ordinal {@code neededAfter} may still be asked for, and those of the last {@code neededMs}. */
    public void add(TrackedRequest request, long neededAfter, long neededMs) {
        if (newest - oldest + 1 == ring.length) {
            long keptMs = ring.length < MOST_OF_A_HISTORY ? Math.max(RECENT_MS, neededMs) : RECENT_MS;
            boolean needed = oldest > neededAfter || request.sentAt - get(oldest).sentAt < keptMs;
            if (needed && ring.length < MAX_SIZE) {
                grow();
            } else {
                oldest++;
            }
        }
        newest = request.ordinal;
        ring[(int) (newest % ring.length)] = request;
    }

    /** How many requests the provider took in the second before this one. */
    public int admittedInSecondBefore(TrackedRequest request) {
        int count = 0;
        for (long n = request.ordinal - 1; n >= oldest && request.sentAt - get(n).sentAt < RECENT_MS; n--) {
            count += get(n).admitted() ? 1 : 0;
        }
        return count;
    }

    private void grow() {
        var larger = new TrackedRequest[2 * ring.length];
        for (long n = oldest; n <= newest; n++) {
            larger[(int) (n % larger.length)] = get(n);
        }
        ring = larger;
    }
}
