package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.TrackedRequest;

/** What a model's refusals teach: when to pause, and whether the limit is on the rate or on requests in flight. */
public final class HiddenLimits {
    /**
     * Under a slow rate a refused request is alone in flight, and would look like its task's fault. So many tasks in a
     * row that had to wait for the rate show that the limit is to blame.
     */
    private static final int TASKS_OF_A_QUEUE = 4;

    private final RequestLog log;
    private final Pause pause;
    private final Pacer pacer;
    private final SlotLimit slots;
    private final RefusalContext context = new RefusalContext();
    private long notAdmitted;

    /** Until when the next request has had to wait for a known rate; 0 if it has not. */
    private long heldByRateUntil;

    private long heldByRateInARow;
    private long lastTask;

    public HiddenLimits(String owner, RequestLog log, double share) {
        this.log = log;
        pause = new Pause(owner);
        pacer = new Pacer(owner, share);
        slots = new SlotLimit(owner, share);
    }

    /** To be asked right after the announced limits. */
    public void checkRate(boolean live, long now, Obstacle obstacle) {
        pacer.check(live, obstacle);
        pause.check(obstacle);
        heldByRateUntil = obstacle.requested() && obstacle.until() > now ? obstacle.until() : heldByRateUntil;
    }

    public void checkSlots(int inFlight, boolean live, long now, Obstacle obstacle) {
        slots.check(inFlight, live, pause.refusalDueMs(), now, obstacle);
    }

    public void announce(double pace) {
        pacer.announce(pace);
    }

    public void taken(TrackedRequest request) {
        if (heldByRateUntil == 0) {
            heldByRateInARow = 0;
        } else if (request.taskKey != lastTask) {
            heldByRateInARow++;
        }
        request.queuedForRate = heldByRateInARow >= TASKS_OF_A_QUEUE;
        pacer.taken(request.live, Math.max(heldByRateUntil, pause.until()), request.sentAt);
        pause.taken(request.sentAt);
        slots.taken(request.sentAt);
        heldByRateUntil = 0;
        lastTask = request.taskKey;
    }

    public void refunded(TrackedRequest request) {
        notAdmitted++;
        pause.refunded(request);
    }

    public void answered(TrackedRequest request, long now) {
        context.answered(request, now);
        slots.answered(request, now);
    }

    /** Learns from a 429, and tells whether it was plainly not the task's fault. */
    public boolean refused(TrackedRequest request, long retryAfterMs, int inFlight, long now) {
        notAdmitted++;
        boolean excused = context.refused(request, inFlight, now);
        pause.hint(retryAfterMs, now);
        // One task that is refused again and again says nothing of the limit, unless others were waiting for the rate.
        boolean expected = Double.isFinite(pacer.limit()) || slots.limit() > 0;
        if ((expected || context.affectsSeveralTasks(now)) && (!context.repeat() || request.queuedForRate)) {
            learn(request, now);
        }
        return excused;
    }

    private void learn(TrackedRequest request, long now) {
        boolean stale = pause.stale(request);
        if (!stale && pacer.tolerates()) {
            return;
        }
        boolean begins = !stale && pause.refused(request, log.newest(), now);
        if (slots.refused(request, stale, now)) {
            pacer.search();
        } else if (begins) {
            pacer.onset(request.ordinal - notAdmitted, log.admittedInSecondBefore(request), now);
        }
        pacer.blockedFor(pause.blockedMs(), log.newest() - notAdmitted);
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
