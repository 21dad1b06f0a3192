package dev.sluice.quota.health;

/** How a model fares at one provider, from the best to the worst. */
public enum Standing {
    WORKING,
    /** A request has met an outage or a 429, and none that was sent later has been answered. */
    IN_DOUBT,
    /** Its work waits while a probe finds out whose fault the last failures were. */
    ON_TRIAL,
    HELD;

    public boolean takesOnlyProbes() {
        return this == ON_TRIAL || this == HELD;
    }
}
