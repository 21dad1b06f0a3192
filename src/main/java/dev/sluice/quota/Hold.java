package dev.sluice.quota;

import dev.sluice.task.Waiting;

/** Keeps a model's backlog waiting, and lets one request through now and then to see whether the trouble is over. */
final class Hold {
    /** Why a model is held. */
    enum Trouble {
        OUTAGE(Waiting.Reason.OUTAGE, "the provider is failing"),
        BAD_KEY(Waiting.Reason.BAD_KEY, "the provider does not accept the API key"),
        NO_CREDIT(Waiting.Reason.NO_CREDIT, "the account is out of credit"),
        UNKNOWN_MODEL(Waiting.Reason.UNKNOWN_MODEL, "the provider does not know this model"),
        FORBIDDEN(Waiting.Reason.BAD_KEY, "the provider forbids these requests");

        private final Waiting.Reason reason;
        private final String words;

        Trouble(Waiting.Reason reason, String words) {
            this.reason = reason;
            this.words = words;
        }

        boolean ofAccount() {
            return this == BAD_KEY || this == NO_CREDIT;
        }
    }

    /** Between probes of something that a person has to put right. */
    private static final long PATIENT_MS = 30_000;

    /** A probe that takes longer may hang, and no longer keeps the next from going. */
    private static final long PROBE_WAIT_MS = 15_000;

    final Trouble trouble;
    final long since;

    /** Whether it was another model of the account that failed. */
    final boolean inherited;

    private final Obstacle.Cause cause;
    private long probeAt;
    private long probe;

    Hold(Trouble trouble, String owner, boolean inherited, long since) {
        this.trouble = trouble;
        this.inherited = inherited;
        this.since = since;
        cause = new Obstacle.Cause(trouble.reason, owner + ": " + trouble.words);
        probeAt = since + intervalMs(since);
    }

    void check(Obstacle obstacle) {
        obstacle.add(cause, probeAt);
    }

    void probeSent(Send send) {
        probe = send.ordinal;
        probeAt = send.at + Math.max(PROBE_WAIT_MS, intervalMs(send.at));
    }

    /** @param conclusive false if the request ended in a way that says nothing of the trouble */
    void ended(Send send, boolean conclusive, long now) {
        if (send.ordinal == probe) {
            probeAt = conclusive ? now + intervalMs(now) : now + (send.refunded ? 0 : 1_000);
        }
    }

    void probeNow() {
        probeAt = 0;
    }

    Waiting describe(SteadyClock clock, long now) {
        return new Waiting(cause.reason(), clock.toWall(Math.max(now, probeAt)), cause.detail());
    }

    private long intervalMs(long now) {
        long lasted = now - since;
        return switch (trouble) {
            case OUTAGE -> Math.max(Math.max(1_000, Math.min(5_000, lasted / 4)), Math.min(60_000, lasted / 20));
            // It may have been a few moderated prompts in a row.
            case FORBIDDEN -> Math.max(1_000, Math.min(PATIENT_MS, lasted));
            case BAD_KEY, NO_CREDIT, UNKNOWN_MODEL -> PATIENT_MS;
        };
    }
}
