package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.TrackedRequest;
import java.util.Arrays;

/**
 * A limit on requests in flight that the provider enforces with refusals. With n others in flight at a refusal:
 *
 * <pre>
 * suspected  slots = n, if at most 2 of the last 64 answered requests had n + n ÷ 20 or more others in flight
 * tried      1, 2, 4, … more than slots are let go; once confirmed, only after max(150, slots) answers
 * confirmed  if a try is refused with n at slots again, within 1 + n ÷ 20
 * dropped    if tries get beyond max(3, slots ÷ 2) more, if a refusal is not suspect as above,
 *            or if slots would shrink a third time in a row
 * </pre>
 */
final class SlotLimit {
    private static final int ANSWERS_BETWEEN_TRIES = 150;
    private static final int MOST_MISTAKES = 6;

    private final Obstacle.Cause cause;
    private final double share;

    /** 0 while there is none. */
    private int slots;

    private int trialSlots;
    private boolean confirmed;
    private int shrinks;
    private int mistakes;

    /** Answers since the last refusal at the limit. While it is negative, no limit is suspected. */
    private long answers;

    private long nextTryAt;
    private long lastTakeAt;
    private double latencyMs;

    /** How many others were in flight when each of the last answered requests was sent. */
    private final int[] inFlightOfAnswered = new int[64];

    private int nextAnswered;

    SlotLimit(String owner, double share) {
        this.cause = new Obstacle.Cause(Waiting.Reason.PROVIDER_CONCURRENCY, owner + ": requests at once");
        this.share = share;
    }

    void check(int inFlight, boolean live, long refusalDueMs, long now, Obstacle obstacle) {
        boolean shared = confirmed && share < 1 && !live;
        if (slots == 0 || inFlight < (shared ? Math.max(1, (int) (share * slots)) : slots + trialSlots)) {
            return;
        }
        if (live || shared || (confirmed && answers < Math.max(ANSWERS_BETWEEN_TRIES, slots))) {
            obstacle.add(cause, Waiting.INDEFINITELY);
        } else if (now < tryAt()) {
            obstacle.add(cause, tryAt());
        } else if (obstacle.requested()) {
            tryMore(refusalDueMs, now);
        }
    }

    private void tryMore(long refusalDueMs, long now) {
        if (trialSlots > Math.max(3, slots / 2)) {
            drop();
        } else {
            trialSlots = Math.max(1, 2 * trialSlots);
            nextTryAt = now + Math.max(100, 2 * refusalDueMs);
        }
    }

    /** A try waits for a gap between requests, so that a limit on the rate does not refuse it. */
    private long tryAt() {
        return Math.max(nextTryAt, lastTakeAt + (long) (0.8 * latencyMs / (slots + trialSlots)));
    }

    void taken(long now) {
        lastTakeAt = now;
    }

    void answered(TrackedRequest request, long now) {
        latencyMs += ((double) (now - request.sentAt) - latencyMs) / (latencyMs == 0 ? 1 : 16);
        answers++;
        inFlightOfAnswered[nextAnswered] = request.othersInFlight;
        nextAnswered = (nextAnswered + 1) % inFlightOfAnswered.length;
    }

    /**
     * Learns from a refusal, and tells whether this limit accounts for it.
     *
     * @param stale whether it was sent before the last refusal was reacted to
     */
    boolean refused(TrackedRequest request, boolean stale, long now) {
        // Answers on their way back are still counted here, and no longer by the provider.
        int tolerance = request.othersInFlight / 20;
        long answeredAsHigh = Arrays.stream(inFlightOfAnswered)
                .filter(othersInFlight -> othersInFlight >= request.othersInFlight + tolerance)
                .count();
        boolean atTop = request.othersInFlight > 0 && answeredAsHigh <= 2;
        if (stale) {
            slots = atTop ? Math.min(slots, request.othersInFlight) : slots;
            return false;
        }
        shrinks = request.othersInFlight < slots ? shrinks + 1 : 0;
        if (!atTop || shrinks > 2 || answers < 0) {
            if (confirmed && answers < Math.max(ANSWERS_BETWEEN_TRIES, slots) / 10) {
                // A limit on the rate was mistaken for one on slots. Suspect none for ever longer, or it would recur.
                answers = -((long) ANSWERS_BETWEEN_TRIES << Math.min(MOST_MISTAKES, mistakes++));
            }
            drop();
            return false;
        }
        boolean samePlace = slots > 0 && Math.abs(request.othersInFlight - slots) <= 1 + tolerance;
        confirmed = samePlace && (confirmed || (trialSlots > 0 && request.othersInFlight + tolerance >= slots));
        slots = request.othersInFlight;
        trialSlots = 0;
        answers = 0;
        nextTryAt = now + 500;
        return confirmed;
    }

    private void drop() {
        slots = 0;
        trialSlots = 0;
        shrinks = 0;
        confirmed = false;
    }

    boolean suspected() {
        return slots > 0;
    }

    boolean onTrial() {
        return trialSlots > 0;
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
