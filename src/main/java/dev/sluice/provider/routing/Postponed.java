package dev.sluice.provider.routing;

import dev.sluice.model.Waiting;

/** A request that was not sent, because it would have had to wait too long. */
public final class Postponed extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient Waiting waiting;

    public Postponed(Waiting waiting) {
        super(waiting.detail(), null, false, false);
        this.waiting = waiting;
    }

    /** Whether the request only has to ask the next dispatcher. */
    static boolean isHandover(Throwable failure) {
        return failure instanceof Postponed late && late.waiting.reason() == Waiting.Reason.HANDOVER;
    }

    public Waiting waiting() {
        return waiting;
    }
}
