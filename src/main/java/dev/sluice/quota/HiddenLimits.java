package dev.sluice.quota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** What a model's refusals teach: when to pause, and whether the limit is on the rate or on requests in flight. */
final class HiddenLimits {
    private final SendLog log;
    private final Pause pause;
    private final Pacer pacer;
    private final SlotLimit slots;
    private final Crowd crowd = new Crowd();
    private long notAdmitted;

    HiddenLimits(String owner, SendLog log, double share) {
        this.log = log;
        pause = new Pause(owner);
        pacer = new Pacer(owner, share);
        slots = new SlotLimit(owner, share);
    }

    void checkRate(boolean live, Obstacle obstacle) {
        pause.check(obstacle);
        pacer.check(live, obstacle);
    }

    void checkSlots(int inFlight, boolean live, long now, Obstacle obstacle) {
        slots.check(inFlight, live, pause.verdictMs(), now, obstacle);
    }

    void announce(double pace) {
        pacer.announce(pace);
    }

    void taken(Send send, boolean waited) {
        pause.taken(send.at);
        pacer.taken(send.live, waited, send.at);
    }

    void refunded() {
        notAdmitted++;
    }

    void answered(Send send, long now) {
        crowd.answered(send, now);
        slots.answered(send);
    }

    /** Learns from a 429, and tells whether it was plainly not the task's fault. */
    boolean refused(Send send, long retryAfterMs, int inFlight, long now) {
        notAdmitted++;
        boolean excused = crowd.refused(send, inFlight, now);
        pause.hint(retryAfterMs, now);
        boolean expected = !crowd.repeat() && (Double.isFinite(pacer.limit()) || slots.limit() > 0);
        if (expected || crowd.general(now)) {
            learn(send, now);
        }
        return excused;
    }

    private void learn(Send send, long now) {
        if (pause.stale(send)) {
            slots.refused(send, true, now);
        } else if (!pacer.tolerates()) {
            boolean begins = pause.refused(send, log.newest(), now);
            if (slots.refused(send, false, now)) {
                pacer.search();
            } else if (begins) {
                pacer.onset(send.ordinal - notAdmitted, log.admittedInSecondBefore(send), now);
            }
            pacer.keptOutFor(pause.darkMs());
        }
    }

    boolean probing() {
        return pause.probing();
    }

    void resume() {
        pause.end();
    }

    double rateLimit() {
        return pacer.limit();
    }

    int slotLimit() {
        return slots.limit();
    }

    void save(ObjectNode saved, long now) {
        pacer.save(saved);
        slots.save(saved);
        saved.put("pausedForMs", Math.max(0, pause.hintUntil() - now));
    }

    void restore(JsonNode saved, long savedAt, long now) {
        pacer.restore(saved, log.newest() - notAdmitted, now);
        slots.restore(saved);
        pause.hint(savedAt + saved.path("pausedForMs").asLong() - now, now);
    }
}
