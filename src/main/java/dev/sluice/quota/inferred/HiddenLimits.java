package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.concurrency.SlotLimit;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Send;
import dev.sluice.quota.facts.SendLog;

/** What a model's refusals teach: when to pause, and whether the limit is on the rate or on requests in flight. */
public final class HiddenLimits {
    /** Under a slow rate nothing else is in flight or just answered, so a queue for that rate shows the crowd. */
    private static final int RATIONED_TASKS = 4;

    private final SendLog log;
    private final Pause pause;
    private final Pacer pacer;
    private final SlotLimit slots;
    private final RefusalContext crowd = new RefusalContext();
    private long notAdmitted;

    /** Until when the next request has had to wait for a known rate; 0 if it has not. */
    private long rationedUntil;

    private long rationedInARow;
    private long lastTask;

    public HiddenLimits(String owner, SendLog log, double share) {
        this.log = log;
        pause = new Pause(owner);
        pacer = new Pacer(owner, share);
        slots = new SlotLimit(owner, share);
    }

    /** To be asked right after the announced limits. */
    public void checkRate(boolean live, long now, Obstacle obstacle) {
        pacer.check(live, obstacle);
        pause.check(obstacle);
        rationedUntil = obstacle.requested() && obstacle.until() > now ? obstacle.until() : rationedUntil;
    }

    public void checkSlots(int inFlight, boolean live, long now, Obstacle obstacle) {
        slots.check(inFlight, live, pause.verdictMs(), now, obstacle);
    }

    public void announce(double pace) {
        pacer.announce(pace);
    }

    public void taken(Send send) {
        if (rationedUntil == 0) {
            rationedInARow = 0;
        } else if (send.taskKey != lastTask) {
            rationedInARow++;
        }
        send.rationed = rationedInARow >= RATIONED_TASKS;
        pacer.taken(send.live, Math.max(rationedUntil, pause.until()), send.at);
        pause.taken(send.at);
        slots.taken(send.at);
        rationedUntil = 0;
        lastTask = send.taskKey;
    }

    public void refunded() {
        notAdmitted++;
    }

    public void answered(Send send, long now) {
        crowd.answered(send, now);
        slots.answered(send, now);
    }

    /** Learns from a 429, and tells whether it was plainly not the task's fault. */
    public boolean refused(Send send, long retryAfterMs, int inFlight, long now) {
        notAdmitted++;
        boolean excused = crowd.refused(send, inFlight, now);
        pause.hint(retryAfterMs, now);
        // One task that is refused again and again says nothing of the provider, unless it stood in a queue.
        boolean expected = Double.isFinite(pacer.limit()) || slots.limit() > 0;
        if ((expected || crowd.general(now)) && (!crowd.repeat() || send.rationed)) {
            learn(send, now);
        }
        return excused;
    }

    private void learn(Send send, long now) {
        boolean stale = pause.stale(send);
        if (!stale && pacer.tolerates()) {
            return;
        }
        boolean begins = !stale && pause.refused(send, log.newest(), now);
        if (slots.refused(send, stale, now)) {
            pacer.search();
        } else if (begins) {
            pacer.onset(send.ordinal - notAdmitted, log.admittedInSecondBefore(send), now);
        }
        pacer.keptOutFor(pause.blockedMs(), log.newest() - notAdmitted);
    }

    public boolean probing() {
        return pause.probing();
    }

    public void resume() {
        pause.end();
    }

    public double rateLimit() {
        return pacer.limit();
    }

    public int slotLimit() {
        return slots.limit();
    }

    public void save(ObjectNode saved, long now) {
        pacer.save(saved);
        slots.save(saved);
        saved.put("pausedForMs", Math.max(0, pause.hintUntil() - now));
    }

    public void restore(JsonNode saved, long savedAt, long now) {
        pacer.restore(saved, log.newest() - notAdmitted, now);
        slots.restore(saved);
        pause.hint(savedAt + saved.path("pausedForMs").asLong() - now, now);
    }
}
