package dev.sluice.quota.inferred;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;
import org.jspecify.annotations.Nullable;

/**
 * What a model's refusals teach: when to pause, and what the limit is. It is one on requests in flight ({@link SlotLimit}),
 * or a window that accounts for every refusal ({@link WindowLimit}), or else some rate that the {@link Pacer} feels for.
 */
public final class HiddenLimits {
    /** How far back the model's log of requests should reach. */
    public static final long HISTORY_MS = WindowFit.HISTORY_MS;

    /**
     * Under a slow rate a refused request is alone in flight, and would look like its task's fault. So many tasks in a
     * row that had to wait for the rate show that the limit is to blame.
     */
    private static final int TASKS_OF_A_QUEUE = 4;

    /**
     * Steady traffic into a bucket fits some window by chance, and a search takes milliseconds. So after this many
     * refusals that no window accounted for, one is sought only if the provider stays shut for longer than a bucket would.
     */
    private static final int SEARCHES = 12;

    private static final long SHUT_MS = 3_000;

    private final String owner;
    private final RequestLog log;
    private final TokenHabits habits;
    private final double share;
    private final Pause pause;
    private final Pacer pacer;
    private final SlotLimit slots;
    private final RefusalContext context = new RefusalContext();
    private @Nullable WindowLimit window;
    private int vainSearches;
    private long lastLiveAt = Long.MIN_VALUE / 2;

    /** Until when the next request has had to wait for a known rate; 0 if it has not. */
    private long heldByRateUntil;

    private long heldByRateInARow;
    private long lastTask;

    public HiddenLimits(String owner, RequestLog log, TokenHabits habits, double share) {
        this.owner = owner;
        this.log = log;
        this.habits = habits;
        this.share = share;
        pause = new Pause(owner);
        pacer = new Pacer(owner, habits, share);
        slots = new SlotLimit(owner, share);
    }

    /** To be asked right after the announced limits. */
    public void checkRate(TokenDemand demand, boolean live, long now, Obstacle obstacle) {
        if (window == null) {
            pacer.check(live, obstacle);
        }
        pause.check(obstacle);
        if (window != null) {
            window.check(demand, live, now, obstacle);
        }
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
        lastLiveAt = request.live ? request.sentAt : lastLiveAt;
        pacer.taken(request, Math.max(heldByRateUntil, pause.until()));
        if (window != null) {
            window.taken(request, lastLiveAt);
            if (window.outgrown()) {
                leaveWindow(request.sentAt);
            }
        }
        pause.taken(request.sentAt);
        slots.taken(request.sentAt);
        heldByRateUntil = 0;
        lastTask = request.taskKey;
    }

    /** Whether a request that has its permit could be this much larger. */
    public boolean hasRoom(TrackedRequest request, TokenDemand demand) {
        return window == null || window.hasRoom(request, demand);
    }

    public void resized(TrackedRequest request) {
        pacer.resized(request);
        recount(request);
    }

    private void recount(TrackedRequest request) {
        if (window != null) {
            window.recount(request);
        }
    }

    public void refunded(TrackedRequest request) {
        pacer.notAdmitted(request);
        recount(request);
        pause.refunded(request);
    }

    public void answered(TrackedRequest request, long now) {
        recount(request);
        context.answered(request, now);
        slots.answered(request, now);
    }

    /** Learns from a 429, and tells whether it was plainly not the task's fault. */
    public boolean refused(TrackedRequest request, long retryAfterMs, int inFlight, long now) {
        request.retryAfterMs = retryAfterMs;
        pacer.notAdmitted(request);
        recount(request);
        boolean excused = context.refused(request, inFlight, now);
        pause.hint(retryAfterMs, now);
        if (request.beyondWindow && window != null) {
            fitWindow(request, now);
            return true;
        }
        // One task that is refused again and again says nothing of the limit, unless others were waiting for the rate.
        boolean expected = rate() != null || slots.limit() > 0;
        // A window has to hear of it, or it would go on finding room for that task alone.
        boolean telling = !context.repeat() || request.queuedForRate || window != null;
        if ((expected || context.affectsSeveralTasks(now)) && telling) {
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
        boolean trial = slots.onTrial();
        boolean ofSlots = window == null && slots.refused(request, stale, now);
        // A burst into a few slots looks like a window too, and to take it for one would halve the pace.
        if (!stale && !slots.suspected()) {
            fitWindow(request, now);
        }
        if (window != null) {
            return;
        } else if (ofSlots) {
            pacer.search();
            if (trial) {
                pause.waive();
            }
        } else if (begins) {
            pacer.onset(request, log.admittedInSecondBefore(request), now);
        }
        pacer.blockedFor(pause.blockedMs());
    }

    private void fitWindow(TrackedRequest refused, long now) {
        if (window == null && vainSearches >= SEARCHES && pause.blockedMs() < SHUT_MS) {
            return;
        }
        long jitterMs = pause.refusalDueMs() / 2;
        var fit = new WindowFit(log, habits, jitterMs, now);
        Window confirmed = window == null ? null : fit.confirm(window.window());
        if (window != null && confirmed != null) {
            window.refused(refused, confirmed, now);
            if (window.unreliable()) {
                leaveWindow(now);
                vainSearches = SEARCHES;
            }
            return;
        }
        Window found = fit.worthSearching() ? fit.search() : null;
        if (found == null) {
            vainSearches += fit.worthSearching() ? 1 : 0;
            leaveWindow(now);
        } else {
            window = new WindowLimit(owner, found, log, habits, share, jitterMs);
        }
    }

    private void leaveWindow(long now) {
        if (window != null) {
            pacer.searchFrom(rateOf(window.window()), now);
            vainSearches = window.proven() ? 0 : vainSearches + 1;
            window = null;
        }
    }

    private HiddenRate rateOf(Window of) {
        double tokens = of.tariff().countsTokens() ? Math.max(1, pacer.meanTokens()) : 0;
        return new HiddenRate(of.perSecond() / Math.max(1, tokens), tokens);
    }

    public boolean probing() {
        return pause.probing();
    }

    public void resume() {
        pause.end();
    }

    /** Null if refusals have shown none. */
    public @Nullable HiddenRate rate() {
        return window == null ? pacer.limit() : rateOf(window.window());
    }

    public int slotLimit() {
        return slots.limit();
    }

    public void save(ObjectNode saved, long now) {
        // A window is of no use without the requests in it, so a restart goes on at its rate and finds it again.
        HiddenRate rate = rate();
        if (rate != null) {
            pacer.save(rate, saved);
        }
        slots.save(saved);
        saved.put("pausedForMs", Math.max(0, pause.hintUntil() - now));
    }

    public void restore(JsonNode saved, long savedAt, long now) {
        pacer.restore(saved, now);
        slots.restore(saved);
        pause.hint(savedAt + saved.path("pausedForMs").asLong() - now, now);
    }
}
