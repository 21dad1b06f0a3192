package dev.sluice.quota;

import dev.sluice.quota.Hold.Trouble;
import dev.sluice.quota.Observation.Kind;
import org.jspecify.annotations.Nullable;

/** Starts and ends a model's holds, and says whose fault a failure was. */
final class Health {
    private static final int TASKS_OF_AN_OUTAGE = 5;

    /** The tasks before these fail for good, so as few as possible where the model has never worked. */
    private static final int TASKS_OF_A_MISTAKE = 3;

    private final String owner;
    private final Streak unavailable = new Streak(3_600_000);
    private final Streak denied = new Streak(120_000);
    private @Nullable Hold hold;
    private boolean answered;

    /** An answer to a request up to this ordinal was on its way before the trouble, and ends no hold. */
    private long troubleFrom;

    /** Requests up to this ordinal were sent before the last hold ended. */
    private long heldThrough;

    Health(String owner) {
        this.owner = owner;
    }

    @Nullable
    Hold hold() {
        return hold;
    }

    Hold start(Trouble trouble, boolean inherited, long from, long since) {
        troubleFrom = from;
        hold = new Hold(trouble, owner, inherited, since);
        return hold;
    }

    void end(long newest) {
        if (hold != null) {
            hold = null;
            heldThrough = newest;
        }
    }

    void answered(Send send, long newest) {
        answered = true;
        unavailable.answered(send);
        denied.answered(send);
        if (send.ordinal > troubleFrom) {
            end(newest);
        }
    }

    /** Whether the request began or ended within a hold. */
    boolean covers(Send send) {
        return hold != null || send.ordinal <= heldThrough;
    }

    Blame failed(Kind kind, Send send, int inFlight, long now) {
        Trouble trouble = troubleOf(kind);
        if (hold != null) {
            hold.ended(send, trouble != null, now);
        }
        if (trouble == null) {
            return Blame.TASK;
        }
        boolean established = establishes(trouble, send, inFlight, now);
        // What was sent before a hold ended does not start the next.
        if (established && send.ordinal > heldThrough && outranksHold(trouble)) {
            start(trouble, false, send.ordinal, now);
        }
        if (trouble == Trouble.OUTAGE) {
            return covers(send) ? Blame.FREE : Blame.TASK;
        }
        return established || (hold != null && hold.trouble == trouble) ? Blame.NOBODY : Blame.TASK;
    }

    private boolean establishes(Trouble trouble, Send send, int inFlight, long now) {
        return switch (trouble) {
            case BAD_KEY, NO_CREDIT -> true;
            case OUTAGE -> unavailable.reaches(TASKS_OF_AN_OUTAGE, send, inFlight, now);
            case UNKNOWN_MODEL -> denied.reaches(TASKS_OF_A_MISTAKE, send, inFlight, now);
            case FORBIDDEN -> denied.reaches(answered ? TASKS_OF_AN_OUTAGE : TASKS_OF_A_MISTAKE, send, inFlight, now);
        };
    }

    private boolean outranksHold(Trouble trouble) {
        return hold == null || hold.inherited || hold.trouble != trouble;
    }

    private static @Nullable Trouble troubleOf(Kind kind) {
        return switch (kind) {
            case UNAVAILABLE -> Trouble.OUTAGE;
            case BAD_KEY -> Trouble.BAD_KEY;
            case NO_CREDIT -> Trouble.NO_CREDIT;
            case UNKNOWN_MODEL -> Trouble.UNKNOWN_MODEL;
            case FORBIDDEN -> Trouble.FORBIDDEN;
            case ANSWERED, RATE_LIMITED, REJECTED, UNEXPLAINED, NO_FLEX_CAPACITY, ABANDONED -> null;
        };
    }
}
