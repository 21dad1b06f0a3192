package dev.sluice.quota.facts;

/** A model's latest requests by ordinal, in a ring that grows only while its oldest entry is still of use. */
public final class SendLog {
    private static final int MAX_SIZE = 16_384;
    private static final long RECENT_MS = 1_000;

    private Send[] ring = new Send[32];
    private long oldest = 1;
    private long newest;

    public long newest() {
        return newest;
    }

    /** Whether every request after this ordinal is still here. */
    public boolean reachesBackTo(long ordinal) {
        return ordinal + 1 >= oldest;
    }

    public Send get(long ordinal) {
        return ring[(int) (ordinal % ring.length)];
    }

    /** {@code neededAfter} is requests after this ordinal may still be asked for. */
    public void add(Send send, long neededAfter) {
        if (newest - oldest + 1 == ring.length) {
            boolean needed = oldest > neededAfter || send.at - get(oldest).at < RECENT_MS;
            if (needed && ring.length < MAX_SIZE) {
                grow();
            } else {
                oldest++;
            }
        }
        newest = send.ordinal;
        ring[(int) (newest % ring.length)] = send;
    }

    /** How many requests the provider took in the second before this one. */
    public int admittedInSecondBefore(Send send) {
        int count = 0;
        for (long n = send.ordinal - 1; n >= oldest && send.at - get(n).at < RECENT_MS; n--) {
            count += get(n).admitted() ? 1 : 0;
        }
        return count;
    }

    private void grow() {
        var larger = new Send[2 * ring.length];
        for (long n = oldest; n <= newest; n++) {
            larger[(int) (n % larger.length)] = get(n);
        }
        ring = larger;
    }
}
