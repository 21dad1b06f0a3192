package dev.sluice.quota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.task.Waiting;

/**
 * A limit on requests in flight that the provider enforces with refusals. It is suspected when a refusal comes with
 * more in flight than any answered request had, confirmed when a try above it is refused at the same place, and dropped
 * when a refusal comes below it.
 */
final class SlotLimit {
    private static final int ANSWERS_BETWEEN_TRIES = 150;
    private static final int PEAK_MEMORY = 50;

    private final Obstacle.Cause cause;
    private final double share;

    /** 0 while there is none. */
    private int slots;

    private int extra;
    private boolean confirmed;
    private int shrinks;
    private int answers;
    private long nextTryAt;

    private int peak;
    private int earlierPeak;
    private int answersInPeak;

    SlotLimit(String owner, double share) {
        this.cause = new Obstacle.Cause(Waiting.Reason.PROVIDER_CONCURRENCY, owner + ": requests at once");
        this.share = share;
    }

    void check(int inFlight, boolean live, long verdictMs, long now, Obstacle obstacle) {
        boolean shared = confirmed && share < 1 && !live;
        if (slots == 0 || inFlight < (shared ? Math.max(1, (int) (share * slots)) : slots + extra)) {
            return;
        }
        if (live || shared || (confirmed && answers < Math.max(ANSWERS_BETWEEN_TRIES, slots))) {
            obstacle.add(cause, Waiting.INDEFINITELY);
        } else if (now < nextTryAt) {
            obstacle.add(cause, nextTryAt);
        } else if (extra > Math.max(3, slots / 2)) {
            drop();
        } else {
            extra = Math.max(1, 2 * extra);
            nextTryAt = now + Math.max(100, 2 * verdictMs);
        }
    }

    void answered(Send send) {
        answers++;
        peak = Math.max(peak, send.others);
        if (++answersInPeak >= PEAK_MEMORY + 2 * peak) {
            earlierPeak = peak;
            peak = 0;
            answersInPeak = 0;
        }
    }

    /**
     * Learns from a refusal, and tells whether this limit accounts for it.
     *
     * @param stale whether it was sent before the last refusal was reacted to
     */
    boolean refused(Send send, boolean stale, long now) {
        // Answers on their way back are still counted here, and no longer by the provider.
        int blur = send.others / 20;
        boolean atTop = send.others > 0 && send.others + blur > Math.max(peak, earlierPeak);
        if (stale) {
            slots = atTop ? Math.min(slots, send.others) : slots;
            return false;
        }
        shrinks = send.others < slots ? shrinks + 1 : 0;
        if (!atTop || shrinks > 2) {
            drop();
            return false;
        }
        confirmed = slots > 0 && Math.abs(send.others - slots) <= 1 + blur;
        slots = send.others;
        extra = 0;
        answers = 0;
        nextTryAt = now + 500;
        return confirmed;
    }

    private void drop() {
        slots = 0;
        extra = 0;
        shrinks = 0;
        confirmed = false;
    }

    /** 0 unless confirmed. */
    int limit() {
        return confirmed ? slots : 0;
    }

    void save(ObjectNode saved) {
        if (confirmed) {
            saved.put("slots", slots);
        }
    }

    void restore(JsonNode saved) {
        slots = saved.path("slots").asInt();
        confirmed = slots > 0;
    }
}
