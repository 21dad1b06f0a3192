package dev.sluice.quota.health;

import dev.sluice.model.Waiting.Reason;
import dev.sluice.quota.facts.Observation.Kind;
import org.jspecify.annotations.Nullable;

/** A kind of failure that may be the provider's or the account's, and not the task's. */
public enum Trouble {
    OUTAGE(Reason.OUTAGE, "the provider is failing", 1),
    THROTTLED(Reason.RATE_LIMIT, "the provider has long refused every request", 0),
    BAD_KEY(Reason.BAD_KEY, "the provider does not accept the API key", 0),
    NO_CREDIT(Reason.NO_CREDIT, "the account is out of credit", 3),
    UNKNOWN_MODEL(Reason.UNKNOWN_MODEL, "the provider does not know this model", 1),
    FORBIDDEN(Reason.BAD_KEY, "the provider forbids these requests", 1),
    UNEXPLAINED(Reason.REJECTED, "the provider rejects even a minimal request", 1),

    OTHER_VECTORS(Reason.UNKNOWN_MODEL, "its vectors are not as wide as the pool's", 0);

    /** The time between probes of trouble that a person has to put right. */
    private static final long PATIENT_MS = 30_000;

    final Reason reason;
    final String words;

    /** How many probes go without a pause, and must fail, before the trouble is believed. */
    final int probesToConfirm;

    Trouble(Reason reason, String words, int probesToConfirm) {
        this.reason = reason;
        this.words = words;
        this.probesToConfirm = probesToConfirm;
    }

    static @Nullable Trouble of(Kind kind) {
        return switch (kind) {
            case UNAVAILABLE -> OUTAGE;
            case RATE_LIMITED -> THROTTLED;
            case BAD_KEY -> BAD_KEY;
            case NO_CREDIT -> NO_CREDIT;
            case UNKNOWN_MODEL -> UNKNOWN_MODEL;
            case FORBIDDEN -> FORBIDDEN;
            case UNEXPLAINED -> UNEXPLAINED;
            case OTHER_VECTORS -> OTHER_VECTORS;
            case ANSWERED, REJECTED, NO_FLEX_CAPACITY, ABANDONED -> null;
        };
    }

    boolean ofAccount() {
        return this == BAD_KEY || this == NO_CREDIT;
    }

    /** Whether it ends without anyone's help, so that a task which meets it is worth retrying. */
    boolean isTransient() {
        return this == OUTAGE || this == THROTTLED;
    }

    long probeIntervalMs(long lastedMs) {
        return switch (this) {
            case OUTAGE, THROTTLED ->
                Math.max(Math.max(1_000, Math.min(5_000, lastedMs / 4)), Math.min(60_000, lastedMs / 20));
            case FORBIDDEN, UNEXPLAINED -> Math.max(2_000, Math.min(PATIENT_MS, lastedMs));
            case BAD_KEY, NO_CREDIT, UNKNOWN_MODEL -> PATIENT_MS;
            // These probes are paid for, and cost their task a retry.
            case OTHER_VECTORS -> Math.max(PATIENT_MS, Math.min(3_600_000, lastedMs));
        };
    }
}
