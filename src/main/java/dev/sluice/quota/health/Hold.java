package dev.sluice.quota.health;

import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.support.Texts;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a model's backlog waiting, and lets one probe through at a time. It begins as a mere pause for an experiment,
 * and is reported only once its first probes have failed too.
 */
public final class Hold {
    /** A probe that takes longer may hang, and no longer keeps the next from going. */
    private static final long PROBE_WAIT_MS = 15_000;

    /** Long enough for a task that has just failed to be queued again. */
    private static final long LAPSE_MS = 5_000;

    /** Live calls in a pool keep away for this long after a probe was due, or after one of them failed. */
    private static final long SHUNNED_MS = 5_000;

    /** A task that asks nothing more for this long after an answer has finished. */
    private static final long NEXT_STEP_MS = 1_000;

    private static final int LONGEST_QUOTE = 500;

    public final long since;

    private final String owner;
    private final Obstacle.Cause experiment;
    private Trouble trouble;
    private String quote;
    private Obstacle.Cause cause;
    private boolean inherited;
    private int unconfirmedFor;
    private int failedProbes;
    private long probeAt;
    private long lastProbe;
    private long neededAt;
    private long liveFailedAt;

    /** Whether later steps of tasks were refused, so that the answer to a first step proves nothing. */
    boolean refusesLaterSteps;

    private @Nullable TrackedRequest answeredStep;

    /** @param quote the provider's own words, or the empty string */
    Hold(String owner, Trouble trouble, String quote, long since, long now) {
        this.owner = owner;
        this.trouble = trouble;
        this.quote = quote;
        this.since = since;
        experiment = new Obstacle.Cause(
                Waiting.Reason.PROVIDER_CONCURRENCY, owner + ": finding out whose fault the last failures were");
        cause = causeOf(owner, trouble, quote);
        unconfirmedFor = trouble.probesToConfirm;
        probeAt = confirmed() ? since + intervalMs(since) : since;
        neededAt = now;
    }

    /** This hold of an account, for another of its models. */
    Hold inheritedBy(String otherOwner, long now) {
        var hold = new Hold(otherOwner, trouble, quote, since, now).confirm();
        hold.inherited = true;
        hold.probeAt = since + intervalMs(since);
        return hold;
    }

    Hold confirm() {
        unconfirmedFor = 0;
        return this;
    }

    public Trouble trouble() {
        return trouble;
    }

    public boolean confirmed() {
        return unconfirmedFor == 0;
    }

    public boolean ofAccount() {
        return confirmed() && trouble.ofAccount();
    }

    /** Whether only another model of the account has failed. */
    public boolean inherited() {
        return inherited;
    }

    int failedProbes() {
        return failedProbes;
    }

    public void check(Obstacle obstacle) {
        obstacle.add(confirmed() ? cause : experiment, probeAt);
    }

    /** Whether a request that finds out is billed, and fails all the same. Only a probe may risk that. */
    private boolean costlyToTest() {
        return trouble == Trouble.OTHER_VECTORS;
    }

    /** Whether live calls should go elsewhere. With no task to probe it, one of them must find out now and then. */
    public boolean shunned(long now) {
        return costlyToTest() || now < Math.max(probeAt, liveFailedAt) + SHUNNED_MS;
    }

    void liveCallFailed(long now) {
        liveFailedAt = now;
    }

    public void probeSent(TrackedRequest request) {
        request.probe = true;
        answeredStep = null;
        lastProbe = request.ordinal;
        probeAt = request.sentAt + Math.max(PROBE_WAIT_MS, intervalMs(request.sentAt));
    }

    /** The hold takes on the latest failure, so that it reports an outage that follows a corrected key. */
    void probeFailed(TrackedRequest request, Trouble latest, String words, long now) {
        trouble = latest;
        quote = words;
        cause = causeOf(owner, latest, words);
        inherited = false;
        failedProbes++;
        unconfirmedFor = Math.max(0, unconfirmedFor - 1);
        if (request.ordinal == lastProbe) {
            probeAt = confirmed() ? now + intervalMs(now) : now;
        }
    }

    /** The request ended in a way that says nothing of the trouble. */
    void inconclusive(TrackedRequest request, long now) {
        if (request.ordinal == lastProbe) {
            probeAt = now + (request.refunded || !confirmed() ? 0 : 1_000);
        }
    }

    /** The probe was answered, and its task may now go on to the step that the others were refused. */
    void awaitStepAfter(TrackedRequest answered, long now) {
        answeredStep = answered;
        probeAt = now + NEXT_STEP_MS;
    }

    public boolean awaitsStep() {
        return answeredStep != null;
    }

    /** The last request of a probing task that has got to its end, or null. */
    @Nullable
    TrackedRequest finishedProbe(long now) {
        return now >= probeAt ? answeredStep : null;
    }

    void probeLater(long now) {
        probeAt = now + intervalMs(now);
    }

    public void probeNow() {
        probeAt = 0;
    }

    /** Whether no task has waited on it for a while. With nothing to send as a probe, it would never end. */
    public boolean lapses(boolean needed, long now) {
        neededAt = needed || costlyToTest() ? now : neededAt;
        return now - neededAt >= LAPSE_MS;
    }

    public @Nullable Waiting describe(SteadyClock clock, long now) {
        return confirmed() ? new Waiting(cause.reason(), clock.toWall(Math.max(now, probeAt)), cause.detail()) : null;
    }

    private long intervalMs(long now) {
        return trouble.probeIntervalMs(now - since);
    }

    private static Obstacle.Cause causeOf(String owner, Trouble trouble, String quote) {
        String shown = Texts.shortened(quote, LONGEST_QUOTE);
        return new Obstacle.Cause(
                trouble.reason, owner + ": " + trouble.words + (shown.isEmpty() ? "" : " (" + shown + ")"));
    }
}
