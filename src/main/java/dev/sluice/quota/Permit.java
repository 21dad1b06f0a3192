package dev.sluice.quota;

import java.util.List;

/** Leave to send one request. It ends with exactly one of {@link #refund} and {@link #settle}. */
public final class Permit {
    private final Governor governor;
    private final long tokens;

    Permit(Governor governor, long tokens) {
        this.governor = governor;
        this.tokens = tokens;
    }

    public long reservedTokens() {
        return tokens;
    }

    public void sent(long now) {}

    public void headers(List<Meter> meters, long now) {}

    public void refund() {
        governor.inFlight--;
    }

    public Blame settle(Observation observation, long now) {
        governor.inFlight--;
        return observation.kind() == Observation.Kind.ANSWERED ? Blame.NOBODY : Blame.TASK;
    }
}
