package dev.sluice.quota.concurrency;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Send;
import java.util.Arrays;

/**
 * A limit on requests in flight that the provider enforces with refusals. It is suspected when a refusal comes with
 * more in flight than any answered request had, confirmed when a try above it is refused at the same place, and dropped
 * when a refusal comes below it.
 */
public final class SlotLimit {
    private static final int ANSWERS_BETWEEN_TRIES = 150;

    private final Obstacle.Cause cause;
    private final double share;

    /** 0 while there is none. */
    private int slots;

    private int extra;
    private boolean confirmed;
    private int shrinks;

    /** Answers since the last refusal at the limit. While it is negative, no limit is suspected. */
    private long answers;

    private long nextTryAt;
    private long lastTakeAt;
    private double latencyMs;

    /** How many others were in flight when each of the last answered requests was sent. */
    private final int[] company = new int[64];

    private int nextInCompany;

    public SlotLimit(String owner, double share) {
        this.cause = new Obstacle.Cause(Waiting.Reason.PROVIDER_CONCURRENCY, owner + ": requests at once");
        this.share = share;
    }

    public void check(int inFlight, boolean live, long verdictMs, long now, Obstacle obstacle) {
        boolean shared = confirmed && share < 1 && !live;
        if (slots == 0 || inFlight < (shared ? Math.max(1, (int) (share * slots)) : slots + extra)) {
            return;
        }
        if (live || shared || (confirmed && answers < Math.max(ANSWERS_BETWEEN_TRIES, slots))) {
            obstacle.add(cause, Waiting.INDEFINITELY);
        } else if (now < tryAt()) {
            obstacle.add(cause, tryAt());
        } else if (obstacle.requested()) {
            tryMore(verdictMs, now);
        }
    }

    private void tryMore(long verdictMs, long now) {
        if (extra > Math.max(3, slots / 2)) {
            drop();
        } else {
            extra = Math.max(1, 2 * extra);
            nextTryAt = now + Math.max(100, 2 * verdictMs);
        }
    }

    /** A try waits for a lull, so that it is not refused for coming hard on the heels of other requests. */
    private long tryAt() {
        return Math.max(nextTryAt, lastTakeAt + (long) (0.8 * latencyMs / (slots + extra)));
    }

    public void taken(long now) {
        lastTakeAt = now;
    }

    public void answered(Send send, long now) {
        latencyMs += ((double) (now - send.at) - latencyMs) / (latencyMs == 0 ? 1 : 16);
        answers++;
        company[nextInCompany] = send.others;
        nextInCompany = (nextInCompany + 1) % company.length;
    }

    /**
     * Learns from a refusal, and tells whether this limit accounts for it.
     *
     * @param stale whether it was sent before the last refusal was reacted to
     */
    public boolean refused(Send send, boolean stale, long now) {
        // Answers on their way back are still counted here, and no longer by the provider.
        int blur = send.others / 20;
        long answeredAsHigh = Arrays.stream(company)
                .filter(others -> others >= send.others + blur)
                .count();
        boolean atTop = send.others > 0 && answeredAsHigh <= 2;
        if (stale) {
            slots = atTop ? Math.min(slots, send.others) : slots;
            return false;
        }
        shrinks = send.others < slots ? shrinks + 1 : 0;
        if (!atTop || shrinks > 2 || answers < 0) {
            if (confirmed && answers < ANSWERS_BETWEEN_TRIES / 10) {
                // A limit on the rate has passed for one on slots, and would again at once.
                answers = -ANSWERS_BETWEEN_TRIES;
            }
            drop();
            return false;
        }
        boolean samePlace = slots > 0 && Math.abs(send.others - slots) <= 1 + blur;
        confirmed = samePlace && (confirmed || (extra > 0 && send.others + blur >= slots));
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
    public int limit() {
        return confirmed ? slots : 0;
    }

    public void save(ObjectNode saved) {
        if (confirmed) {
            saved.put("slots", slots);
        }
    }

    public void restore(JsonNode saved) {
        slots = saved.path("slots").asInt();
        confirmed = slots > 0;
    }
}
